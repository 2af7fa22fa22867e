package input

import (
	"cmp"
	"strings"

	"golang.org/x/text/width"

	"threatlinker/internal/cvss"
)

// normalVector returns the standard form of a CVSS vector as scanners spell it,
// such as "CVSS2#AV:N/..." or "7.5 (/AV:N/...)", and "" if there is none.
func normalVector(s string) string {
	const v3, v2 = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", "AV:N/AC:L/Au:N/C:P/I:P/A:P"
	if s == "" || len(s) == len(v3) && strings.HasPrefix(s, "CVSS:3.") && s[8:12] == "/AV:" || len(s) == len(v2) && s[:3] == "AV:" && s[9:13] == "/Au:" {
		return s // the usual spellings are not worth parsing twice
	}
	s = width.Fold.String(s)
	if _, err := cvss.Parse(s); err == nil {
		return strings.TrimSpace(s)
	}
	metrics := map[string]string{}
	for _, part := range strings.FieldsFunc(strings.ToUpper(s), func(r rune) bool { return strings.ContainsRune("/#()[] ", r) }) {
		if name, value, ok := strings.Cut(part, ":"); ok && metrics[name] == "" {
			metrics[name] = value
		}
	}
	var parts []string
	names := "AV AC Au C I A"
	switch {
	case metrics["AT"] != "":
		parts, names = []string{"CVSS:4.0"}, "AV AC AT PR UI VC VI VA SC SI SA"
	case metrics["PR"] != "" && metrics["CVSS"] == "3.0":
		parts, names = []string{"CVSS:3.0"}, "AV AC PR UI S C I A"
	case metrics["PR"] != "":
		parts, names = []string{"CVSS:3.1"}, "AV AC PR UI S C I A"
	}
	for name := range strings.FieldsSeq(names) {
		value := metrics[strings.ToUpper(name)]
		parts = append(parts, name+":"+value[:min(1, len(value))]) // some tools write NETWORK for N
	}
	vector := strings.Join(parts, "/")
	if _, err := cvss.Parse(vector); err != nil {
		return ""
	}
	return vector
}

// bestVector returns the first vector of version 3, which most records have, or else of 4, or else of 2.
func bestVector(candidates ...string) string {
	var v4, v2 string
	for _, c := range candidates {
		switch v := normalVector(c); {
		case strings.HasPrefix(v, "CVSS:3"):
			return v
		case strings.HasPrefix(v, "CVSS:4"):
			v4 = cmp.Or(v4, v)
		default:
			v2 = cmp.Or(v2, v)
		}
	}
	return cmp.Or(v4, v2)
}
