package hub_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"threatlinker/internal/download"
	"threatlinker/internal/hub"
)

const (
	name    = "owner/model"
	commit  = "0123456789abcdef0123456789abcdef01234567"
	weights = "the weights of the model"
)

// A mock is a hub with one private model.
type mock struct {
	snapshot string
	requests atomic.Int64
	ranges   atomic.Value
}

func serve(t *testing.T, served string) *mock {
	home := t.TempDir()
	m := &mock{snapshot: filepath.Join(home, "hub", "models--owner--model", "snapshots", commit)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		switch path := r.URL.Path; {
		case r.Header.Get("Authorization") != "Bearer letmein":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(path, "/api/models/"+name+"/revision/"):
			fmt.Fprintf(w, `{"sha":%q,"siblings":[{"rfilename":"sub/small.json"},{"rfilename":"weights","lfs":{"sha256":"%x"}}]}`,
				commit, sha256.Sum256([]byte(weights)))
		case path == "/"+name+"/resolve/"+commit+"/sub/small.json":
			fmt.Fprint(w, "7")
		case path == "/"+name+"/resolve/"+commit+"/weights":
			m.ranges.Store(r.Header.Get("Range"))
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(served))
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	t.Setenv("HF_HOME", home)
	for name := range strings.FieldsSeq(`HF_HUB_CACHE HUGGINGFACE_HUB_CACHE HF_HUB_OFFLINE TRANSFORMERS_OFFLINE
		HUGGING_FACE_HUB_TOKEN HF_TOKEN_PATH HF_HUB_DISABLE_IMPLICIT_TOKEN`) {
		t.Setenv(name, "")
	}
	t.Setenv("HF_TOKEN", "letmein")
	return m
}

func open(t *testing.T, offline bool) hub.Files {
	t.Helper()
	files, err := hub.Open(t.Context(), name, hub.Options{Offline: offline})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestACachedModelNeedsNoConnection(t *testing.T) {
	m := serve(t, weights)
	for _, offline := range []bool{false, false, true} {
		files := open(t, offline)
		var n int
		if err := files.Sub("sub").JSON("small.json", &n); err != nil || n != 7 {
			t.Errorf("got %d, error %v", n, err)
		}
		if _, err := files("absent"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("an absent file gives %v", err)
		}
		if path, err := files("weights"); err != nil || path != filepath.Join(m.snapshot, "weights") {
			t.Errorf("got %s, error %v", path, err)
		}
		if got := m.requests.Load(); got != 3 {
			t.Errorf("%d requests, want the list and two files", got)
		}
	}
}

func TestOffline(t *testing.T) {
	m := serve(t, weights)
	_, err := hub.Open(t.Context(), name, hub.Options{Offline: true})
	wantError(t, err, "--offline forbids")
	open(t, false)
	// Whether the model has the file is unknown, so not even an optional one is passed over.
	wantError(t, open(t, true).OptionalJSON("sub/small.json", new(int)), "small.json is not in the cache, and --offline forbids")
	if got := m.requests.Load(); got != 1 {
		t.Errorf("%d requests, want only the online one", got)
	}
}

func TestEnvironment(t *testing.T) {
	for settings, want := range map[string]string{
		"HF_TOKEN=":                               "set HF_TOKEN", // the mock is a mirror, and so does not get the saved one
		"HF_TOKEN=wrong":                          "set HF_TOKEN",
		"HF_HUB_OFFLINE=yes":                      "HF_HUB_OFFLINE forbids",
		"TRANSFORMERS_OFFLINE=1":                  "TRANSFORMERS_OFFLINE forbids",
		"HF_HUB_OFFLINE=0 TRANSFORMERS_OFFLINE=1": "",
	} {
		t.Run(settings, func(t *testing.T) {
			serve(t, weights)
			if err := os.WriteFile(filepath.Join(os.Getenv("HF_HOME"), "token"), []byte("letmein\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			for setting := range strings.FieldsSeq(settings) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			if _, err := hub.Open(t.Context(), name, hub.Options{}); want != "" {
				wantError(t, err, want)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTheTokenStaysWithTheHub(t *testing.T) {
	serve(t, weights)
	open(t, false)
	// Go by itself would send the token on, as only the port differs.
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "token:", r.Header.Get("Authorization"))
	}))
	defer storage.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch filepath.Base(r.URL.Path) {
		case commit:
			fmt.Fprintf(w, `{"sha":%q,"siblings":[{"rfilename":"away"},{"rfilename":"renamed"},{"rfilename":"gated"}]}`, commit)
		case "away":
			http.Redirect(w, r, storage.URL, http.StatusFound)
		case "renamed":
			http.Redirect(w, r, "/here", http.StatusTemporaryRedirect)
		case "here":
			storage.Config.Handler.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	t.Setenv("HF_ENDPOINT", server.URL)
	for file, want := range map[string]string{"away": "token:", "renamed": "token:Bearer letmein"} {
		if got, err := open(t, false).Read(file); string(got) != want {
			t.Errorf("%s: got %q, error %v", file, got, err)
		}
	}
	_, err := open(t, false)("gated")
	wantError(t, err, "accept its terms")
}

func TestDownloadResumesOnceForAll(t *testing.T) {
	m := serve(t, weights)
	if err := errors.Join(os.MkdirAll(m.snapshot, 0o755), os.WriteFile(filepath.Join(m.snapshot, "weights.part"), []byte(weights[:9]), 0o644)); err != nil {
		t.Fatal(err)
	}
	var wg sync.WaitGroup
	for range 4 {
		files := open(t, false)
		wg.Go(func() {
			if data, err := files.Read("weights"); string(data) != weights {
				t.Errorf("got %q, error %v", data, err)
			}
		})
	}
	wg.Wait()
	if got := m.ranges.Load(); got != "bytes=9-" {
		t.Errorf("the last request asked for %q", got)
	}
}

func TestWrongBytesNeverEnterTheCache(t *testing.T) {
	serve(t, "other bytes")
	if _, err := open(t, false)("weights"); !errors.Is(err, download.ErrChecksum) {
		t.Errorf("got %v", err)
	}
	_, err := open(t, true)("weights")
	wantError(t, err, "not in the cache")
}

func TestOpenNamesTheCause(t *testing.T) {
	serve(t, weights)
	for name, want := range map[string]string{
		"owner/other": "check the name",
		"./missing":   "no such folder",
		"a/../../b":   "no such folder",
		"hub_test.go": "name the folder",
	} {
		_, err := hub.Open(t.Context(), name, hub.Options{})
		wantError(t, err, want)
	}
	_, err := open(t, false)("../outside")
	wantError(t, err, "not a file of the model")

	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_TOKEN", "")
	_, err = hub.Open(t.Context(), name, hub.Options{})
	wantError(t, err, "set HF_TOKEN")
}
