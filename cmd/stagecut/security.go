package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stagecut/stagecut/frontend/pgwire"
)

const (
	passwordVariable = "STAGECUT_PASSWORD"
	exposeFlag       = "allow-remote-without-password"
)

// securityFlags are what the command line says about who may connect.
type securityFlags struct {
	passwordFile, certFile, keyFile string
	remoteWithoutPassword           bool
	// password is what load found.
	password string
}

func (f *securityFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.passwordFile, "password-file", "",
		"ask clients for the password in `FILE` (default: $"+passwordVariable+", if set)")
	flags.StringVar(&f.certFile, "tls-cert", "",
		"offer TLS with the PEM certificate in `FILE`, and require it of remote clients")
	flags.StringVar(&f.keyFile, "tls-key", "", "the certificate's PEM private key is in `FILE`")
	flags.BoolVar(&f.remoteWithoutPassword, exposeFlag, false, "listen beyond loopback although there is no password")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	command.MarkFlagsMutuallyExclusive("password-file", exposeFlag)
}

// load reads the password and the certificate. A flag that was given an empty path is an error, not an absence.
func (f *securityFlags) load(command *cobra.Command) (security pgwire.Security, err error) {
	security.RemoteWithoutPassword = f.remoteWithoutPassword
	password, given := os.LookupEnv(passwordVariable)
	source := passwordVariable
	if command.Flags().Changed("password-file") {
		source, given = f.passwordFile, true
		if password, err = readPassword(f.passwordFile); err != nil {
			return security, fmt.Errorf("could not read the password: %w", err)
		}
	}
	if f.password = password; given {
		if security.Password, err = pgwire.NewPassword(password); err != nil {
			return security, fmt.Errorf("%s: %w", source, err)
		}
	}
	if command.Flags().Changed("tls-cert") {
		certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
		if err != nil {
			return security, fmt.Errorf("could not load the certificate: %w", err)
		}
		security.Certificate = &certificate
	}
	return security, nil
}

func readPassword(path string) (string, error) {
	content, err := os.ReadFile(path)
	password := strings.TrimRight(string(content), "\r\n")
	if err == nil && strings.ContainsAny(password, "\r\n") {
		err = errors.New(path + " has more than one line")
	}
	return password, err
}
