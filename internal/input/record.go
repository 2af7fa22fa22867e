// Package input turns any supported file into vulnerabilities. Read yields a
// file's records as they stand; a Run yields each distinct vulnerability of
// several inputs once. A format has a file of its own and a row in formats.go.
package input

import (
	"time"

	"threatlinker"
)

// A Record is one vulnerability as one input gives it, with ids in their standard spelling.
type Record struct {
	threatlinker.Vulnerability
	// Labels is filled if Options.Labels is set.
	Labels Labels
	// Excluded, if not empty, says why the record is not to be linked.
	Excluded Reason

	// Assigner is the CNA: its short name in CVE 5 records, its address or UUID in NVD's feeds.
	Assigner            string
	Published, Modified time.Time
	// CWEBy splits a CVE record's CWE ids by who assigned them.
	CWEBy CWESources

	// scanner names the tool that gave the id, if one did.
	scanner string
	// ownLine says that the record is a line of JSON Lines, and listed that it comes from a person's list.
	ownLine, listed bool
}

// Rejected reports whether the id was rejected or withdrawn by its publisher.
func (r *Record) Rejected() bool { return r.Excluded == Rejected }

// A Reason is why a record is left out.
type Reason string

// The reasons for leaving a record out.
const (
	Rejected      Reason = "rejected"
	NotAffected   Reason = "not affected"
	FalsePositive Reason = "false positive"
	Resolved      Reason = "resolved"
	Suppressed    Reason = "suppressed"
	// NotTested is a check that the scanner could not carry out.
	NotTested Reason = "not tested"
	// OtherKind is an entry such as a licence issue, a misconfiguration or an exploit.
	OtherKind Reason = "not a vulnerability"
	// Repeated is counted by a Run, for a record that adds no asset to an earlier one.
	Repeated Reason = "repeated"
)

// reasonFor translates a tool's or a person's word for a finding's state. An open finding has no Reason.
func reasonFor(state string) Reason {
	switch fold(state) {
	case "notaffected", "unaffected", "notapplicable", "notvulnerable":
		return NotAffected
	case "falsepositive":
		return FalsePositive
	case "resolved", "resolvedwithpedigree", "fixed", "remediated", "patched", "closed":
		return Resolved
	case "rejected", "withdrawn":
		return Rejected
	}
	return ""
}

// CWESources holds the CWE ids given by the CNA, by an ADP such as CISA, and by NVD's analysts.
type CWESources struct{ CNA, ADP, NVD []string }

// Labels are the right answers for a record.
type Labels struct {
	// CAPEC is empty but not nil where the labels say that no pattern fits.
	CAPEC                    []string
	CWE, Techniques, Tactics []string
	// Threats holds names from an organisation's own list.
	Threats []string
	// Roles holds the techniques of each role, where the labels tell.
	Roles map[threatlinker.Role][]string
	// Rejected holds ids of any kind that are known to be wrong.
	Rejected []string
	// Chances holds guesses: for some techniques, the probability that analysts would give them.
	Chances map[string]float32
	// ByModel marks labels that a language model gave, and not people.
	ByModel bool
}
