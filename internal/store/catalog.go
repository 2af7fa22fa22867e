package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"threatlinker/internal/catalog"
	"threatlinker/internal/dbfile"
)

// PutCatalog replaces the catalog of the source CAPEC, CWE or ATTACK.
func (w *Writer) PutCatalog(ctx context.Context, source string, part catalog.Part) error {
	defer time.Sleep(recheckAfter) // so that every cache sees the change once this returns
	names, err := json.Marshal(catalog.New(catalog.Versions{}, part.Entries).WithoutProse().Entries)
	if err != nil {
		return err
	}
	date, _ := time.Parse(time.DateOnly, part.Date) // an undated release counts as the oldest
	return w.replace(ctx, source, Release{part.Version, date}, len(part.Entries), func(tx *transaction) {
		tx.exec("REPLACE INTO catalog VALUES (?, ?, ?, ?)", source, fmt.Sprintf("%s:%x", part.Version, sha256.Sum256(names)), part.Version, names)
		tx.exec("DELETE FROM prose_text WHERE rowid IN (SELECT key FROM prose WHERE source = ?)", source)
		tx.exec("DELETE FROM prose WHERE source = ?", source)
		for _, e := range part.Entries {
			prose, err := json.Marshal(e.Prose)
			tx.fail(err)
			tx.exec("REPLACE INTO prose (id, source, prose) VALUES (?, ?, ?)", e.ID, source, prose)
			if e.Prose != nil {
				text := slices.Concat([]string{e.Name, e.Prose.Description, e.Prose.Extended}, e.AlternateTerms)
				tx.exec("REPLACE INTO prose_text (rowid, text) VALUES (last_insert_rowid(), ?)", strings.Join(text, "\n"))
			}
		}
	})
}

// CatalogStamp returns a string that changes whenever the result of Catalog does.
func (r *Reader) CatalogStamp(ctx context.Context) (stamp string, err error) {
	err = r.view(ctx, func(*sql.DB) error {
		digests, err := dbfile.Column[string](ctx, r.file.Prepared(), "SELECT digest FROM catalog ORDER BY source")
		stamp = strings.Join(digests, " ")
		return err
	})
	return stamp, err
}

// Catalog returns the ids, names and relations in force: base's, brought up to date by the store's.
func (r *Reader) Catalog(ctx context.Context, base *catalog.Catalog) (*catalog.Catalog, error) {
	parts := map[string]catalog.Part{}
	err := r.view(ctx, func(db *sql.DB) error {
		var source, version string
		var entries []byte
		return dbfile.Each(ctx, db, []any{&source, &version, &entries}, func() error {
			part := catalog.Part{Version: version}
			err := json.Unmarshal(entries, &part.Entries)
			parts[source] = part
			return err
		}, "SELECT source, version, entries FROM catalog")
	})
	if err != nil || len(parts) == 0 {
		return base, err
	}
	return base.Merge(catalog.Join(parts[CAPEC], parts[CWE], parts[ATTACK])), nil
}

// WithProse returns copies of entries, each with its prose if the store has it.
func (r *Reader) WithProse(ctx context.Context, entries []*catalog.Entry) ([]*catalog.Entry, error) {
	copies, ids := make([]*catalog.Entry, len(entries)), make([]string, len(entries))
	for i, e := range entries {
		copies[i], ids[i] = new(*e), e.ID
	}
	list, err := json.Marshal(ids)
	if err != nil {
		return nil, err
	}
	return copies, r.view(ctx, func(db *sql.DB) error {
		var i int
		var prose []byte
		return dbfile.Each(ctx, db, []any{&i, &prose}, func() error {
			copies[i].Prose = nil
			return json.Unmarshal(prose, &copies[i].Prose)
		}, "SELECT wanted.key, prose FROM json_each(?) AS wanted JOIN prose ON prose.id = wanted.value", string(list))
	})
}

// FullCatalog is Catalog with the prose that the store has.
func (r *Reader) FullCatalog(ctx context.Context, base *catalog.Catalog) (*catalog.Catalog, error) {
	names, err := r.Catalog(ctx, base)
	if err != nil {
		return nil, err
	}
	entries, err := r.WithProse(ctx, names.Entries)
	return catalog.New(names.Versions, entries), err
}

// A CatalogCache holds the result of Catalog until the store's catalogs change. It is safe for concurrent use.
type CatalogCache struct {
	Reader *Reader
	Base   *catalog.Catalog

	mu      sync.Mutex
	stamp   string
	current *catalog.Catalog
	// checked is when the stamp was last asked for, with success.
	checked time.Time
}

// recheckAfter spares a busy server a query for each request.
const recheckAfter = time.Millisecond

// Get returns the catalog in force. With an error, it returns the last one that was read.
func (c *CatalogCache) Get(ctx context.Context) (*catalog.Catalog, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if now.Sub(c.checked) < recheckAfter {
		return cmp.Or(c.current, c.Base), nil
	}
	stamp, err := c.Reader.CatalogStamp(ctx)
	if err == nil && stamp != c.stamp {
		var fresh *catalog.Catalog
		if fresh, err = c.Reader.Catalog(ctx, c.Base); err == nil {
			c.stamp, c.current = stamp, fresh
		}
	}
	if err == nil {
		c.checked = now
	}
	return cmp.Or(c.current, c.Base), err
}
