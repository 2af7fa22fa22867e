// Package view shows a report as HTML, in a file of its own or inside another page.
// The markup has no inline script, handler or style, so it suits a strict content security policy.
package view

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"iter"
	"strings"

	"threatlinker"
	"threatlinker/internal/report"
)

//go:embed templates css js
var files embed.FS

// CSS returns the style sheet: the design system (css/base.css), then the report's own rules.
func CSS() string { return bundle("css/*.css") }

// JS returns the script, to be loaded as a module. It highlights evidence on any page,
// and brings a report to life on a page that has one.
func JS() string { return bundle("js/*.js") }

// A Replay yields the results of a report once more, in input order from a position on.
type Replay func(from int) iter.Seq2[threatlinker.Result, error]

// Views writes a report's views, for a page that loads CSS and JS. The report may be lean.
func Views(w io.Writer, rep *report.Report, replay Replay) error {
	return render(w, "views", page{Report: rep, Replay: replay})
}

// replayOf replays a report that is not lean.
func replayOf(rep *report.Report) Replay {
	findings := inInputOrder(rep)
	return func(from int) iter.Seq2[threatlinker.Result, error] {
		return func(yield func(threatlinker.Result, error) bool) {
			for _, f := range findings[from:] {
				if !yield(*f.Result, nil) {
					return
				}
			}
		}
	}
}

func inInputOrder(rep *report.Report) []*report.Finding {
	findings := make([]*report.Finding, len(rep.Findings))
	for _, f := range rep.Findings {
		findings[f.Position] = f
	}
	return findings
}

// Page writes a report as one file that makes no request. The report must not be lean.
func Page(w io.Writer, rep *report.Report) error {
	css, js := CSS(), JS()
	policy := fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s; base-uri 'none'; form-action 'none'", hash(css), hash(js))
	return render(w, "page", page{
		Report: rep, Replay: replayOf(rep), Policy: policy,
		// Whole elements, since the template package would rewrite their content and so break the hashes.
		Style:  template.HTML("<style>" + css + "</style>"),
		Script: template.HTML(`<script type="module">` + js + "</script>"),
	})
}

func render(w io.Writer, name string, p page) error {
	templates, err := template.New("").Funcs(functions()).ParseFS(files, "templates/*.html")
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(w, name, p)
}

// bundle joins embedded files in the order of their names.
func bundle(pattern string) string {
	var all strings.Builder
	names, _ := fs.Glob(files, pattern) // embedded files cannot fail to be read
	for _, name := range names {
		text, _ := files.ReadFile(name)
		all.Write(text)
	}
	// A checkout on Windows may have CRLF, which a browser turns into LF before it hashes.
	return strings.ReplaceAll(all.String(), "\r\n", "\n")
}

func hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
