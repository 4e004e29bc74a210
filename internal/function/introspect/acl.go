package introspect

import (
	"regexp"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// ACLItem is one grant in a column such as relacl. Grantee is empty for PUBLIC.
type ACLItem struct {
	Grantee, Grantor string
	// Privileges are letters, of which Grantable may be passed on.
	Privileges, Grantable string
}

// privilegeNames has each by its letter.
var privilegeNames = map[rune]string{
	'a': "INSERT", 'r': "SELECT", 'w': "UPDATE", 'd': "DELETE", 'D': "TRUNCATE", 'x': "REFERENCES", 't': "TRIGGER",
	'X': "EXECUTE", 'U': "USAGE", 'C': "CREATE", 'T': "TEMPORARY", 'c': "CONNECT", 's': "SET", 'A': "ALTER SYSTEM",
}

var (
	plainRole = regexp.MustCompile(`^\w*$`)
	aclItem   = regexp.MustCompile(`^(\w*|"(?:[^"]|"")+")=((?:[arwdDxtXUCTcsA]\*?)*)/(\w+|"(?:[^"]|"")+")$`)
)

// String gives the form bo=ar*/ann.
func (item ACLItem) String() string {
	quoted := func(role string) string {
		if plainRole.MatchString(role) {
			return role
		}
		return `"` + strings.ReplaceAll(role, `"`, `""`) + `"`
	}
	var letters []rune
	for _, letter := range item.Privileges {
		if letters = append(letters, letter); strings.ContainsRune(item.Grantable, letter) {
			letters = append(letters, '*')
		}
	}
	return quoted(item.Grantee) + "=" + string(letters) + "/" + quoted(item.Grantor)
}

func acls() []function.Def {
	return []function.Def{
		{Name: "acldefault", Doc: "Gives the privileges that an object of some kind has while its ACL is NULL.",
			Example: "acldefault('n', 10)", Gives: "{stagecut=UC/stagecut}",
			Forms: asking(defaultACL, "text, oid -> text[]")},
		{Name: "aclexplode", Doc: "Gives a row for each privilege in an ACL.",
			Example: "privilege_type FROM aclexplode(acldefault('n', 10))", Gives: "USAGE, CREATE",
			Forms: forms{function.ListingIn(
				"text[] -> grantor oid, grantee oid, privilege_type text, is_grantable bool", 1, explodeACL)}},
	}
}

// defaultPrivileges has those of the owner and of PUBLIC, by acldefault's letter for a kind of object.
var defaultPrivileges = map[string]struct{ owner, public string }{
	"r": {"arwdDxt", ""}, "s": {"rwU", ""}, "n": {"UC", ""}, "d": {"CTc", "Tc"}, "T": {"U", "U"}, "f": {"X", "X"},
	"l": {"U", "U"}, "t": {"C", ""}, "F": {"U", ""}, "S": {"U", ""}, "L": {"rw", ""}, "p": {"sA", ""}, "c": {},
}

func defaultACL(c *call) (string, error) {
	given, isKnown := defaultPrivileges[c.text(0)]
	if !isKnown {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized object type abbreviation: %s", c.text(0))
	}
	owner, err := c.object(types.RegRole, 1)
	var items []string
	if given.public != "" {
		items = append(items, ACLItem{Grantor: owner.Bare, Privileges: given.public}.String())
	}
	if given.owner != "" {
		items = append(items, ACLItem{Grantee: owner.Bare, Grantor: owner.Bare, Privileges: given.owner}.String())
	}
	return textArray(items), err
}

func explodeACL(env *function.Env) function.Lister {
	c := &call{Catalog: env.Catalog, env: env}
	return func(out, args []*vector.Vector, row int) error {
		for _, item := range types.Elements(args[0].Type, args[0].Borrow(row).Bytes) {
			parts := aclItem.FindStringSubmatch(item.Bytes)
			if parts == nil {
				return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type aclitem: \"%s\"",
					item.Bytes)
			}
			grantor, err := c.roleInACL(parts[3])
			if err != nil {
				return err
			}
			grantee, err := c.roleInACL(parts[1])
			if err != nil {
				return err
			}
			for _, letter := range strings.ReplaceAll(parts[2], "*", "") {
				out[0].AppendValue(types.Value{Int: int64(grantor)})
				out[1].AppendValue(types.Value{Int: int64(grantee)})
				out[2].AppendValue(types.Value{Bytes: privilegeNames[letter]})
				out[3].AppendValue(types.Value{Bool: strings.Contains(parts[2], string(letter)+"*")})
			}
		}
		return nil
	}
}

func (c *call) roleInACL(written string) (uint32, error) {
	switch {
	case written == "":
		return 0, nil
	case written[0] == '"':
		return c.Find(types.RegRole, written)
	}
	return c.findExactly(types.RegRole, written)
}
