package llm

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"threatlinker/internal/catalog"
	"threatlinker/internal/method"
	"threatlinker/internal/prompt"
)

const key = "secret-key"

func tactics() *catalog.Catalog {
	return catalog.New(catalog.Versions{}, []*catalog.Entry{
		{ID: "TA0001", Name: "Initial Access"}, {ID: "TA0002", Name: "Execution"}, {ID: "TA0005", Name: "Stealth"}, {ID: "CWE-79"},
	})
}

type request struct {
	Model       string
	Messages    []message
	Temperature *float64
	OldLimit    int `json:"max_tokens"`
	NewLimit    int `json:"max_completion_tokens"`
}

// serve starts an endpoint that gives respond each request with its number, from 1 on.
func serve(t *testing.T, respond func(w http.ResponseWriter, r request, n int32)) (Options, *atomic.Int32) {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body request
		err := json.NewDecoder(r.Body).Decode(&body)
		if err != nil || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+key || body.Model != "small" ||
			body.OldLimit+body.NewLimit != DefaultMaxTokens {
			t.Errorf("a bad request for %s: %+v, %v", r.URL, body, err)
		}
		respond(w, body, count.Add(1))
	}))
	t.Cleanup(server.Close)
	return Options{URL: server.URL, Model: "small", Key: key, CacheDir: t.TempDir()}, &count
}

func reply(w http.ResponseWriter, content string) {
	_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": message{"assistant", content}}}})
}

func open(t *testing.T, opts Options) *Method {
	m, err := New(tactics(), opts)
	if err != nil {
		t.Fatal(err)
	}
	m.endpoint.client.RetryWaitMin, m.endpoint.client.RetryWaitMax = time.Microsecond, time.Microsecond
	return m
}

func ask(t *testing.T, opts Options, text string) (string, error) {
	rankings, err := open(t, opts).Rank(t.Context(), []method.Query{{Text: text}}, 5)
	var ids []string
	for _, s := range rankings[0].Tactics {
		ids = append(ids, s.ID)
	}
	return strings.Join(ids, " "), err
}

func TestPromptAndCache(t *testing.T) {
	var last request
	opts, count := serve(t, func(w http.ResponseWriter, r request, _ int32) { last = r; reply(w, `["Execution", "Magic"]`) })
	for i, descriptions := range []bool{false, true} {
		opts.Descriptions = descriptions
		for _, opts.Offline = range []bool{false, true, false} {
			if got, err := ask(t, opts, "overflow in Shop 1.2.3"); got != "TA0002" || err != nil || int(count.Load()) != i+1 {
				t.Fatalf("got %q, %v after %d requests", got, err, count.Load())
			}
		}
		system, user := last.Messages[0].Content, last.Messages[1].Content
		if !strings.Contains(system, "- Initial Access") || strings.Contains(system, prompt.Goal("TA0001")) != descriptions ||
			!strings.Contains(user, "overflow in Shop [version]") {
			t.Errorf("the prompt is %q", last.Messages)
		}
	}
	_ = filepath.WalkDir(opts.CacheDir, func(path string, d fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); !d.IsDir() && string(data) != "[\"TA0002\"]\n" {
			t.Errorf("the cache holds %q", data)
		}
		return nil
	})
	opts.Offline = true
	if _, err := ask(t, opts, "another text"); err == nil || !strings.Contains(err.Error(), "--offline") || count.Load() != 2 {
		t.Errorf("offline: %v after %d requests", err, count.Load())
	}
}

func TestRetries(t *testing.T) {
	opts, count := serve(t, func(w http.ResponseWriter, r request, n int32) {
		switch {
		case n == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case n == 2:
			w.WriteHeader(http.StatusBadGateway)
		case r.Temperature != nil:
			w.WriteHeader(http.StatusBadRequest)
		case len(r.Messages) == 2:
			reply(w, strings.Repeat("That depends. ", 999))
		case len(r.Messages[2].Content) > maxQuote:
			t.Error("a long reply was sent back whole")
		default:
			reply(w, "Defense Evasion")
		}
	})
	if got, err := ask(t, opts, "text"); got != "TA0005" || err != nil || count.Load() != 5 {
		t.Errorf("got %q, %v after %d requests", got, err, count.Load())
	}
}

func TestReasoningModelKeepsTheLimit(t *testing.T) {
	opts, count := serve(t, func(w http.ResponseWriter, r request, _ int32) {
		if r.Temperature != nil || r.OldLimit != 0 {
			w.WriteHeader(http.StatusBadRequest)
		}
		reply(w, "[]")
	})
	opts.Concurrency = 1
	if _, err := open(t, opts).Rank(t.Context(), []method.Query{{Text: "one"}, {Text: "two"}}, 5); err != nil || count.Load() != 4 {
		t.Errorf("%v after %d requests, want three and then one", err, count.Load())
	}
}

func TestReplyInParts(t *testing.T) {
	opts, _ := serve(t, func(w http.ResponseWriter, _ request, _ int32) {
		_, _ = w.Write([]byte(`{"choices": [{"message": {"content": [
			{"type": "thinking", "thinking": [{"type": "text", "text": "Initial Access,"}]},
			{"type": "text", "text": "Execution,"}, {"type": "text", "text": " Stealth"}]}}]}`))
	})
	if got, err := ask(t, opts, "text"); got != "TA0002 TA0005" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUnusableRepliesAreNamedAndNotCached(t *testing.T) {
	opts, count := serve(t, func(w http.ResponseWriter, _ request, _ int32) { reply(w, `["Magic"]`) })
	var notes strings.Builder
	opts.Notes = &notes
	for range 2 {
		if got, err := ask(t, opts, "some text"); got != "" || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
	}
	if count.Load() != 4 || strings.Count(notes.String(), `"some text"`) != 2 {
		t.Errorf("%d requests, and the notes %q", count.Load(), notes.String())
	}
}

func TestFailures(t *testing.T) {
	elsewhere, reached := serve(t, func(w http.ResponseWriter, _ request, _ int32) { reply(w, "[]") })
	for status, want := range map[int]string{
		200: "not a chat completion", 307: "final URL", 401: "THREATLINKER_LLM_KEY", 404: "no model for [key]", 500: "500",
	} {
		opts, _ := serve(t, func(w http.ResponseWriter, _ request, _ int32) {
			w.Header().Set("Location", elsewhere.URL+"/v1/chat/completions")
			w.WriteHeader(status)
			_, _ = w.Write([]byte(`{"error":{"message":"no model for ` + key + `"}}`))
		})
		opts.URL += "/v1/?token=" + key
		if _, err := ask(t, opts, "text"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) {
			t.Errorf("status %d: %v, want %q", status, err, want)
		}
	}
	if reached.Load() != 0 {
		t.Error("a redirect was followed")
	}
}

func TestConcurrencyLimit(t *testing.T) {
	const limit = 3
	var active atomic.Int32
	full := make(chan struct{})
	opts, count := serve(t, func(w http.ResponseWriter, _ request, n int32) {
		if active.Add(1) > limit {
			t.Error("too many requests at once")
		}
		if n == limit {
			close(full)
		}
		<-full
		active.Add(-1)
		reply(w, "[]")
	})
	opts.Concurrency, opts.CacheDir = limit, ""
	m := open(t, opts)
	var queries []method.Query
	for i := range 10 {
		queries = append(queries, method.Query{Text: strconv.Itoa(i)})
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if _, err := m.Rank(t.Context(), queries, 5); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if count.Load() != 40 {
		t.Errorf("%d requests", count.Load())
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"```json\n[\"execution\", \"Initial Access\", \"Execution\"]\n```": "TA0002 TA0001",
		`{"tactics": ["TA0001", "CWE-79"]}`:                                "TA0001",
		"1. Execution (TA0002)\n2. initial-access":                         "TA0002 TA0001",
		"<think>[Stealth]? No.</think>Execution":                           "TA0002",
		"In [version], so: [Stealth]":                                      "TA0005",
		"[ ]":                                                              "",
		"<think>Stealth, or":                                               "unusable",
		"It does not allow execution of code.":                             "unusable",
	} {
		ids, usable := parse(tactics(), text)
		if !usable {
			ids = []string{"unusable"}
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("parse(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`</think>["Execution", TA0001 (x)]`)
	f.Fuzz(func(t *testing.T, text string) {
		ids, _ := parse(tactics(), text)
		if slices.ContainsFunc(ids, func(id string) bool { return prompt.Goal(id) == "" }) {
			t.Errorf("%q holds something that is no tactic", ids)
		}
	})
}
