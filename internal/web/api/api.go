// Package api is the HTTP API under /api/v1, with its OpenAPI document.
package api

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"threatlinker"
	"threatlinker/internal/web/problem"
	"threatlinker/internal/web/service"
)

const prefix = "/api/v1"

type api struct {
	huma.API
	*service.Service
}

// Register adds the API's routes to mux, with /healthz and /openapi.json.
func Register(mux *http.ServeMux, s *service.Service) {
	a := &api{humago.New(mux, config()), s}
	a.addLinking()
	a.addAnalyses()
	a.addFeedback()
	a.addLookups()
	a.addJobs()

	type health struct {
		Status string `json:"status" enum:"ok"`
	}
	huma.Register(a, huma.Operation{
		OperationID: "health", Method: http.MethodGet, Path: "/healthz", Summary: "Tell that the server is up", Security: []map[string][]string{{}},
	}, func(context.Context, *struct{}) (*body[health], error) { return reply(health{"ok"}, nil) })

	document, _ := a.OpenAPI().MarshalJSON() // it is made of this package's own types
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(document)
	})
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) { problem.Write(w, r, noRoute(mux, w, r)) })
}

func config() huma.Config {
	// This encoder writes a nil list as [], and bad UTF-8 from a report as the replacement character.
	format := huma.Format{
		Marshal: func(w io.Writer, v any) error {
			return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), v, json.Deterministic(true))
		},
		Unmarshal: huma.DefaultJSONFormat.Unmarshal,
	}
	return huma.Config{
		Formats: map[string]huma.Format{"application/json": format, "json": format},
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{
				Title: "threatlinker", Version: "1",
				Description: "Links vulnerabilities to CAPEC attack patterns, CWE weaknesses and MITRE ATT&CK.",
			},
			Security: []map[string][]string{{}, {"token": {}}},
			Components: &huma.Components{
				Schemas: huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{
					"token": {Type: "http", Scheme: "bearer", Description: "Needed if the server was started with one"},
				},
			},
		},
	}
}

// schemaName spells page[*jobs.Job] as JobPage.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	if item, ok := strings.CutPrefix(name, "Page"); ok {
		return item + "Page"
	}
	return name
}

// noRoute tells a wrong method from a wrong path.
func noRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete} {
		if _, route := mux.Handler(&http.Request{Method: method, URL: r.URL}); strings.HasPrefix(route, method) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return problem.New(http.StatusNotFound, "there is no such route; /openapi.json lists them")
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return problem.New(http.StatusMethodNotAllowed, "use %s here", strings.Join(allowed, " or "))
}

// route adds an operation at "METHOD /path" below the prefix.
func route[I, O any](a *api, id, at, summary string, handle func(context.Context, *I) (*O, error), options ...func(*huma.Operation)) {
	method, path, _ := strings.Cut(at, " ")
	op := huma.Operation{
		OperationID: id, Method: method, Path: prefix + path, Summary: summary, Tags: strings.Split(path, "/")[1:2],
		MaxBodyBytes: 8 * threatlinker.MaxDescription, // JSON may spell a byte as six
	}
	for _, option := range options {
		option(&op)
	}
	huma.Register(a, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, problem.Of(ctx, err)
		}
		return out, nil
	})
	// Declared afterwards, since huma would otherwise read the whole body into memory.
	if _, ok := any(new(I)).(interface{ isUpload() }); ok {
		a.OpenAPI().Paths[op.Path].Post.RequestBody = &huma.RequestBody{
			Required: true, Description: "The file itself, plain or in gzip, zstd or zip. Its format is told from its content.",
			Content: map[string]*huma.MediaType{"application/octet-stream": {Schema: &huma.Schema{Type: "string", Format: "binary"}}},
		}
	}
}

func status(code int) func(*huma.Operation) {
	return func(op *huma.Operation) { op.DefaultStatus = code }
}

// body is an answer in JSON.
type body[T any] struct{ Body T }

func reply[T any](value T, err error) (*body[T], error) { return &body[T]{value}, err }

// Paging picks a part of a list.
type Paging struct {
	Offset int `json:"offset" query:"offset" minimum:"0" maximum:"1000000000"`
	Limit  int `json:"limit" query:"limit" minimum:"1" maximum:"1000" default:"20"`
}

type page[T any] struct {
	Items []T `json:"items"`
	Total int `json:"total" doc:"The number of items on all pages"`
	Paging
}

func paged[T any](p Paging, items []T, total int, err error) (*body[page[T]], error) {
	return reply(page[T]{items, total, p}, err)
}
