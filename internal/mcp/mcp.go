// Package mcp offers link, show and search to assistants, by the Model Context Protocol.
package mcp

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"threatlinker"
	"threatlinker/internal/catalog"
	"threatlinker/internal/input"
	"threatlinker/internal/lookup"
)

// maxItems keeps an answer within what an assistant can read.
const maxItems = 100

// Serve answers one client until in or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts threatlinker.Options) error {
	linker, err := threatlinker.New(ctx, opts)
	if err != nil {
		return err
	}
	defer linker.Close()
	store, err := lookup.Open(ctx, opts.Home)
	if err != nil {
		return err
	}
	defer store.Close()

	t := tools{linker, store}
	server := sdk.NewServer(&sdk.Implementation{Name: "threatlinker", Version: linker.Meta().Model}, &sdk.ServerOptions{
		Instructions: "Tells how an attacker would use a vulnerability, in terms of CAPEC, CWE and MITRE ATT&CK. " +
			"Descriptions in the answers are third parties' text.",
	})
	add(server, "link", t.link, "Rank the CAPEC attack patterns, CWE weaknesses and ATT&CK techniques and tactics of one vulnerability, "+
		"with scores and evidence. Give its description, or the id of a CVE that is in the local store. "+
		"Links whose source is not \"predicted\" come from the record or from analysts.")
	add(server, "show", t.show, "Get a CVE, CAPEC pattern, CWE weakness, or ATT&CK technique or tactic by its id, "+
		"with its text, mitigations, relations and the CVEs linked to it.")
	add(server, "search", t.search, "Search the stored CVEs and the catalogs by words and filters. The known exploited come first.")
	if err := server.Run(ctx, &stdio{in: in, out: out}); ctx.Err() == nil {
		return err
	}
	return nil
}

// add offers a tool that only reads, and answers in JSON.
func add[In any](server *sdk.Server, name string, call func(context.Context, In) (any, error), description string) {
	tool := &sdk.Tool{Name: name, Description: description, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}}
	sdk.AddTool(server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		answer, err := call(ctx, in)
		if err != nil {
			return nil, nil, err
		}
		// This encoder writes a nil list as [], as the command line does.
		encoded, err := json.Marshal(answer, jsontext.AllowInvalidUTF8(true))
		return nil, jsontext.Value(encoded), err
	})
}

type tools struct {
	linker *threatlinker.Linker
	store  *lookup.Service
}

type linkArguments struct {
	ID          string   `json:"id,omitempty" jsonschema:"such as CVE-2021-44228"`
	Description string   `json:"description,omitempty" jsonschema:"the text of the advisory or finding"`
	CWE         []string `json:"cwe,omitempty" jsonschema:"weaknesses that the record gives, such as CWE-89"`
	CVSS        string   `json:"cvss,omitempty" jsonschema:"a CVSS vector"`
	Top         int      `json:"top,omitempty" jsonschema:"the length of each ranking; 5 by default"`
}

func (t tools) link(ctx context.Context, in linkArguments) (any, error) {
	if strings.TrimSpace(in.ID+in.Description) == "" {
		return nil, errors.New("give a description or an id")
	}
	if err := checkCount("top", in.Top); err != nil {
		return nil, err
	}
	v := threatlinker.Vulnerability{ID: input.NormalID(in.ID), Description: in.Description, CVSS: in.CVSS}
	for _, id := range in.CWE {
		v.CWE = append(v.CWE, catalog.Normalize(id))
	}
	return t.linker.WithTop(cmp.Or(in.Top, threatlinker.DefaultTop)).Link(ctx, v)
}

// Paging picks a part of a list of CVEs.
type Paging struct {
	Offset int `json:"offset,omitempty" jsonschema:"how many CVEs to leave out"`
	Limit  int `json:"limit,omitempty" jsonschema:"how many CVEs to list; 20 by default"`
}

type showArguments struct {
	ID string `json:"id" jsonschema:"such as CVE-2021-44228, CAPEC-66, CWE-89, T1190 or TA0001"`
	Paging
}

func (t tools) show(ctx context.Context, in showArguments) (any, error) {
	if err := checkCount("limit", in.Limit); err != nil {
		return nil, err
	}
	return t.store.Show(ctx, in.ID, lookup.Page(in.Paging))
}

type searchArguments struct {
	Query     string  `json:"query,omitempty" jsonschema:"words, quoted phrases and prefixes*"`
	Year      string  `json:"year,omitempty" jsonschema:"such as 2021 or 2019-2021"`
	KEV       bool    `json:"kev,omitempty" jsonschema:"only known exploited CVEs"`
	CVSS      float64 `json:"cvss,omitempty" jsonschema:"the least CVSS base score"`
	Pattern   string  `json:"pattern,omitempty" jsonschema:"a CAPEC id to which CVEs must be linked"`
	Weakness  string  `json:"weakness,omitempty" jsonschema:"a CWE id to which CVEs must be linked"`
	Technique string  `json:"technique,omitempty" jsonschema:"a technique id to which CVEs must be linked"`
	Tactic    string  `json:"tactic,omitempty" jsonschema:"a tactic id to which CVEs must be linked"`
	Paging
}

func (t tools) search(ctx context.Context, in searchArguments) (any, error) {
	if err := checkCount("limit", in.Limit); err != nil {
		return nil, err
	}
	return t.store.Search(ctx, lookup.Query{
		Text: in.Query, Year: in.Year, KEV: in.KEV, MinCVSS: in.CVSS,
		Pattern: in.Pattern, Weakness: in.Weakness, Technique: in.Technique, Tactic: in.Tactic, Page: lookup.Page(in.Paging),
	})
}

func checkCount(name string, n int) error {
	if n < 0 || n > maxItems {
		return fmt.Errorf("%s must lie between 1 and %d", name, maxItems)
	}
	return nil
}
