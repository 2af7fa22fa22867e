package input

import (
	"encoding/json/v2"

	"threatlinker"
)

// Plain is a short cut past detection and merging, for an input that is one JSON record with a
// description and at most an id, CWE ids and a CVSS vector. If it is not ok, a Run must read the input.
func Plain(document []byte) (v threatlinker.Vulnerability, ok bool) {
	var in struct {
		ID          string   `json:"id"`
		Description string   `json:"description"`
		CWE         []string `json:"cwe"`
		CVSS        string   `json:"cvss"`
	}
	if json.Unmarshal(document, &in, json.RejectUnknownMembers(true)) != nil || in.Description == "" {
		return v, false
	}
	s := &source{yield: func(r Record, _ error) bool {
		v, ok = r.Vulnerability, r.Excluded == ""
		return true
	}}
	err := readJSONL(s, &jsonlRecord{ID: scalar(in.ID), Description: in.Description, CWE: in.CWE, CVSS: lenient(in.CVSS)})
	return v, ok && err == nil
}
