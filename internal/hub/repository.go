package hub

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"threatlinker/internal/atomicfile"
	"threatlinker/internal/download"
	"threatlinker/internal/progress"
)

const (
	maxListing = 16 << 20
	lockPause  = 50 * time.Millisecond
)

// A repository is a model on the hub. In its folder of the cache, refs/main names a commit,
// snapshots/COMMIT holds the files fetched so far, and .no_exist/COMMIT marks those that it lacks.
// The first commit seen stays in use, so a cached model needs no connection and never changes.
type repository struct {
	progress          io.Writer
	offlineBy         string
	name, dir, commit string
	endpoint          string
	header            http.Header
	client            *download.Client
	listing           *listing
}

type listing struct {
	Commit string       `json:"sha"`
	Files  []listedFile `json:"siblings"`
}

type listedFile struct {
	Name string `json:"rfilename"`
	LFS  struct {
		SHA256 string `json:"sha256"`
	} `json:"lfs"`
}

func isCommit(s string) bool { return regexp.MustCompile(`^[0-9a-f]{40}$`).MatchString(s) }

func openRepository(ctx context.Context, name string, opts Options) (*repository, error) {
	cache, err := cacheDir()
	if err != nil {
		return nil, err
	}
	r := &repository{
		progress: opts.Progress, offlineBy: offlineBy(opts),
		name: name, dir: filepath.Join(cache, "models--"+strings.ReplaceAll(name, "/", "--")),
		endpoint: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		header:   http.Header{}, client: download.New(download.Options{}),
	}
	if token := token(); token != "" {
		r.header.Set("Authorization", "Bearer "+token)
	}

	ref := filepath.Join(r.dir, "refs", "main")
	if data, err := os.ReadFile(ref); err == nil && isCommit(string(data)) {
		r.commit = string(data)
		return r, nil
	}
	if r.offlineBy != "" {
		return nil, fmt.Errorf("it is neither a folder nor in the cache (%s), and %s forbids downloading it", cache, r.offlineBy)
	}
	if err := r.list(ctx, "main"); err != nil {
		return nil, err
	}
	r.commit = r.listing.Commit
	return r, save(ref, r.commit)
}

func save(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
}

// list asks the hub for the files of a revision, once.
func (r *repository) list(ctx context.Context, revision string) error {
	if r.listing != nil {
		return nil
	}
	data, err := r.client.Bytes(ctx, r.endpoint+"/api/models/"+r.name+"/revision/"+revision+"?blobs=true", r.header, maxListing)
	switch download.Status(err) {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return fmt.Errorf("it is not a folder, and the hub does not give it out; check the name, or set HF_TOKEN to a valid token for a private model (%w)", err)
	}
	if err != nil {
		return err
	}
	var l listing
	if err := json.Unmarshal(data, &l); err != nil || !isCommit(l.Commit) {
		return errors.New("the hub's answer is not a list of a model's files; check HF_ENDPOINT")
	}
	r.listing = &l
	return nil
}

func (r *repository) file(ctx context.Context, name string) (string, error) {
	path, missing := Folder(filepath.Join(r.dir, "snapshots", r.commit))(name)
	if !errors.Is(missing, fs.ErrNotExist) {
		return path, missing
	}
	mark, err := Folder(filepath.Join(r.dir, ".no_exist", r.commit))(name)
	if err == nil {
		return "", missing
	}
	if r.offlineBy != "" {
		// This is not fs.ErrNotExist: the model may have the file, and work differently without it.
		return "", fmt.Errorf("%s is not in the cache, and %s forbids downloading it", name, r.offlineBy)
	}
	if err := r.list(ctx, r.commit); err != nil {
		return "", err
	}
	i := slices.IndexFunc(r.listing.Files, func(f listedFile) bool { return f.Name == name })
	if i < 0 {
		_ = save(mark, "") // it only spares the next run a request
		return "", missing
	}
	return path, r.fetch(ctx, r.listing.Files[i], path)
}

func (r *repository) fetch(ctx context.Context, f listedFile, path string) error {
	// Two processes must not append to the same partial file.
	lock := flock.New(filepath.Join(r.dir, "threatlinker.lock"))
	if _, err := lock.TryLockContext(ctx, lockPause); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	address, err := url.JoinPath(r.endpoint, r.name, "resolve", r.commit, f.Name)
	if err != nil {
		return err
	}
	bar := progress.NewBytes(r.progress, "downloading "+r.name+": "+f.Name, 0)
	defer bar.Done()
	err = r.client.File(ctx, download.Request{URL: address, Header: r.header, Path: path, SHA256: f.LFS.SHA256, Progress: bar.Set})
	if status := download.Status(err); status == http.StatusUnauthorized || status == http.StatusForbidden {
		// The hub lists a gated model's files to anyone.
		return fmt.Errorf("the model may be gated; accept its terms on the hub, and set HF_TOKEN (%w)", err)
	}
	return err
}
