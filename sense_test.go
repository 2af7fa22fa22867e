package threatlinker_test

import (
	"slices"
	"testing"

	"threatlinker"
)

func defaultLinker(t testing.TB, opts threatlinker.Options) *threatlinker.Linker {
	t.Helper()
	linker, err := threatlinker.New(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { linker.Close() })
	return linker
}

func mustLink(t testing.TB, linker *threatlinker.Linker, v threatlinker.Vulnerability) threatlinker.Result {
	t.Helper()
	result, err := linker.Link(t.Context(), v)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func linkIDs(links []threatlinker.Link) []string {
	var ids []string
	for _, link := range links {
		ids = append(ids, link.ID)
	}
	return ids
}

func TestPlainSense(t *testing.T) {
	linker := defaultLinker(t, threatlinker.Options{})
	for text, want := range map[string][]string{
		"A remote attacker can crash the DNS server by sending a malformed packet.":                        {"TA0040"},
		"A NULL pointer dereference in the decoder allows remote attackers to cause a denial of service.":  {"CWE-476", "TA0040"},
		"A flaw in the setuid helper allows local users to gain root privileges.":                          {"T1068", "TA0004"},
		"Stored XSS in the comment field lets an attacker steal the administrator's session.":              {"CAPEC-592", "CWE-79"},
		"Directory traversal in the download page allows reading any file on the server.":                  {"CAPEC-126", "CWE-22"},
		"The camera ships with a default password for its admin account.":                                  {"CAPEC-70"},
		"Shell metacharacters in the ping form let unauthenticated attackers run OS commands.":             {"CAPEC-88", "CWE-78", "TA0002"},
		"The importer deserializes untrusted Java objects, which leads to remote code execution.":          {"CAPEC-586", "CWE-502"},
		"CSRF in the settings page lets an attacker change a victim's email address.":                      {"CAPEC-62", "CWE-352"},
		"The page is not vulnerable to SQL injection, but it reflects script from the name parameter.":     {"CWE-79"},
		"Unrestricted Upload of File with Dangerous Type vulnerability in Acme Hub allows Code Inclusion.": {"CAPEC-175", "CWE-434"},
		"An out-of-bounds read in src/decoder.hpp lets a crafted image disclose heap memory.":              {"CAPEC-540", "CWE-125"},
		"SSRF in the webhook tester reaches internal services.":                                            {"CAPEC-664", "CWE-918"},
	} {
		r := mustLink(t, linker, threatlinker.Vulnerability{Description: text})
		got := linkIDs(slices.Concat(r.CAPEC[:1], r.CWE[:1], r.Techniques[:1], r.Tactics))
		for _, id := range want {
			if !slices.Contains(got, id) {
				t.Errorf("%q: got %v, want %s among them", text, got, id)
			}
		}
		if r.Hint != "" {
			t.Errorf("%q: hint %q", text, r.Hint)
		}
	}
}

func TestTextWithoutAnAttackScoresLow(t *testing.T) {
	linker := defaultLinker(t, threatlinker.Options{})
	for _, text := range []string{
		"We had pancakes for breakfast and then cycled to the lake.",
		"Apache Tomcat 9.0.1",
		"zzqx vbnm",
		"???",
		"The choir will sing at the town hall on Saturday, and tickets cost five pounds.",
		"An FTP server is listening on a remote port.",
	} {
		r := mustLink(t, linker, threatlinker.Vulnerability{Description: text})
		if best := max(r.CAPEC[0].Score, r.CWE[0].Score, r.Techniques[0].Score); best > 0.15 || r.Hint == "" || len(r.Tactics) > 0 {
			t.Errorf("%q: best score %v, hint %q, tactics %v", text, best, r.Hint, linkIDs(r.Tactics))
		}
	}
}

func TestCWEAndCVSSSteerAVagueText(t *testing.T) {
	linker := defaultLinker(t, threatlinker.Options{PredictedOnly: true})
	const text = "A vulnerability was found in the widget component of the product."
	r := mustLink(t, linker, threatlinker.Vulnerability{Description: text, CWE: []string{"CWE-89"}})
	if !slices.Contains(linkIDs(r.CAPEC[:3]), "CAPEC-66") {
		t.Errorf("with CWE-89, patterns are %v", linkIDs(r.CAPEC))
	}

	denial := func(vector string) float64 {
		for _, link := range mustLink(t, linker.WithTop(100), threatlinker.Vulnerability{Description: text, CVSS: vector}).Techniques {
			if link.ID[:5] == "T1499" {
				return link.Score
			}
		}
		return 0
	}
	for _, vector := range []string{
		"AV:N/AC:L/Au:N/C:N/I:N/A:C",
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H",
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N",
	} {
		if with, without := denial(vector), denial(""); with <= without {
			t.Errorf("%s: denial of service scores %v, and %v without it", vector, with, without)
		}
	}
}
