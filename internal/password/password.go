// Package password turns a password into a verifier, from which it cannot be had back, in PostgreSQL's form for
// SCRAM-SHA-256. No error of it shows a password. It is an engine part, not supported API.
package password

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/xdg-go/scram"
)

const (
	prefix     = "SCRAM-SHA-256$"
	iterations = 4096
	// maxIterations bounds the work that checking a password takes.
	maxIterations = 1 << 20
)

func derive(password string, factors scram.KeyFactors) (scram.StoredCredentials, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// Clients too use a password as it is if it cannot be normalized.
		client, err = scram.SHA256.NewClientUnprepped("", password, "")
	}
	var keys scram.StoredCredentials
	if err == nil {
		keys, err = client.GetStoredCredentialsWithError(factors)
	}
	if err != nil {
		return keys, errors.New("could not derive keys from the password")
	}
	return keys, nil
}

// NewVerifier returns a password's, with a salt of its own.
func NewVerifier(password string) (string, error) {
	keys, err := derive(password, scram.KeyFactors{Salt: rand.Text(), Iters: iterations})
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s%d:%s$%s:%s", prefix, keys.Iters, encode([]byte(keys.Salt)), encode(keys.StoredKey),
		encode(keys.ServerKey)), err
}

// Keys returns what a verifier holds, and whether it is one.
func Keys(verifier string) (keys scram.StoredCredentials, ok bool) {
	rest, ok := strings.CutPrefix(verifier, prefix)
	fields := strings.FieldsFunc(rest, func(c rune) bool { return c == ':' || c == '$' })
	if !ok || len(fields) != 4 {
		return keys, false
	}
	count, countErr := strconv.Atoi(fields[0])
	salt, saltErr := base64.StdEncoding.DecodeString(fields[1])
	stored, storedErr := base64.StdEncoding.DecodeString(fields[2])
	server, serverErr := base64.StdEncoding.DecodeString(fields[3])
	keys = scram.StoredCredentials{
		KeyFactors: scram.KeyFactors{Salt: string(salt), Iters: count}, StoredKey: stored, ServerKey: server,
	}
	return keys, cmp.Or(countErr, saltErr, storedErr, serverErr) == nil && count > 0 && count <= maxIterations &&
		len(stored) == sha256.Size && len(server) == sha256.Size
}

// Matches reports whether a verifier is a password's.
func Matches(verifier, password string) bool {
	want, ok := Keys(verifier)
	if !ok {
		return false
	}
	got, err := derive(password, want.KeyFactors)
	return err == nil && subtle.ConstantTimeCompare(got.StoredKey, want.StoredKey) == 1
}
