package text

import (
	"slices"
	"strings"
	"sync"
)

type acronym struct{ short, meaning string }

// acronyms holds those that advisories and catalogs also spell out, in order.
// Names such as SQL and XML, which nobody spells out, are ordinary words.
var acronyms = []acronym{
	{"2fa", "two factor authentication"},
	{"acl", "access control list"},
	{"aitm", "adversary in the middle"},
	{"aslr", "address space layout randomization"},
	{"bof", "buffer overflow"},
	{"bola", "broken object level authorization"},
	{"cors", "cross origin resource sharing"},
	{"csp", "content security policy"},
	{"csrf", "cross site request forgery"},
	{"cswsh", "cross site websocket hijacking"},
	{"ddos", "distributed denial of service"},
	{"dos", "denial of service"},
	{"eop", "elevation of privilege"},
	{"hpp", "http parameter pollution"},
	{"idor", "insecure direct object reference"},
	{"jwt", "json web token"},
	{"ldapi", "ldap injection"},
	{"lfi", "local file inclusion"},
	{"lpe", "local privilege escalation"},
	{"mfa", "multi factor authentication"},
	{"mitb", "adversary in the browser"},
	{"mitm", "man in the middle"},
	{"nosqli", "nosql injection"},
	{"npd", "null pointer dereference"},
	{"oob", "out of bounds"},
	{"oom", "out of memory"},
	{"otp", "one time password"},
	{"privesc", "privilege escalation"},
	{"prng", "pseudo random number generator"},
	{"rbac", "role based access control"},
	{"rce", "remote code execution"},
	{"redos", "regular expression denial of service"},
	{"regex", "regular expression"},
	{"regexp", "regular expression"},
	{"rfi", "remote file inclusion"},
	{"rng", "random number generator"},
	{"sqli", "sql injection"},
	{"ssi", "server side include"},
	{"sso", "single sign on"},
	{"ssrf", "server side request forgery"},
	{"ssti", "server side template injection"},
	{"symlink", "symbolic link"},
	{"symlinks", "symbolic link"},
	{"toctou", "time of check time of use"},
	{"tocttou", "time of check time of use"},
	{"uaf", "use after free"},
	{"uxss", "universal cross site scripting"},
	{"xee", "xml entity expansion"},
	{"xsrf", "cross site request forgery"},
	{"xss", "cross site scripting"},
	{"xssi", "cross site script inclusion"},
	{"xst", "cross site tracing"},
	{"xxe", "xml external entity"},
}

// expansions holds the stems of each acronym's meaning.
var expansions = sync.OnceValue(func() [][]Key {
	all := make([][]Key, len(acronyms))
	for i, a := range acronyms {
		for w := range strings.FieldsSeq(a.meaning) {
			if !isStopWord(w) {
				all[i] = append(all[i], Stem(w))
			}
		}
	}
	return all
})

func findAcronym(lower string) (int, bool) {
	return slices.BinarySearchFunc(acronyms, lower, func(a acronym, s string) int { return strings.Compare(a.short, s) })
}
