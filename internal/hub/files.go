// Package hub finds the files of a Hugging Face model: in a folder, in the cache
// that Hugging Face's own tools use, or on the hub.
package hub

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
)

// Files returns the local path of one of a model's files, such as "1_Pooling/config.json",
// and fetches it if need be. For a file that the model lacks, the error is fs.ErrNotExist.
type Files func(name string) (string, error)

// Options says how models may be fetched.
type Options struct {
	// Offline forbids every connection.
	Offline bool
	// Progress receives a bar for each download.
	Progress io.Writer
}

// Open returns the files of a folder or, if there is none of that name, of a model on the hub.
func Open(ctx context.Context, name string, opts Options) (Files, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return Folder(name), nil
	} else if err == nil {
		return nil, errors.New("this is a file; name the folder that holds config.json")
	}
	if !regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`).MatchString(name) {
		return nil, errors.New("there is no such folder, and it is not a Hugging Face name such as owner/model")
	}
	r, err := openRepository(ctx, name, opts)
	if err != nil {
		return nil, err
	}
	return func(file string) (string, error) { return r.file(ctx, file) }, nil
}

// Folder returns the files in a folder.
func Folder(dir string) Files {
	return func(name string) (string, error) {
		// Names come from the model's own files too, and must not lead out of it.
		local, err := filepath.Localize(name)
		if err != nil {
			return "", fmt.Errorf("%q is not a file of the model", name)
		}
		local = filepath.Join(dir, local)
		if _, err = os.Stat(local); errors.Is(err, fs.ErrNotExist) {
			return local, missingError(name + " is missing")
		}
		return local, err
	}
}

// A missingError is fs.ErrNotExist in other words.
type missingError string

func (e missingError) Error() string { return string(e) }
func (missingError) Unwrap() error   { return fs.ErrNotExist }

// Sub returns the files under one of the model's folders.
func (f Files) Sub(dir string) Files {
	return func(name string) (string, error) { return f(path.Join(dir, name)) }
}

// Read returns a file's content.
func (f Files) Read(name string) ([]byte, error) {
	local, err := f(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(local)
}

// JSON decodes a file into v.
func (f Files) JSON(name string, v any) error {
	data, err := f.Read(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// OptionalJSON is JSON, but leaves v as it is if the model lacks the file.
func (f Files) OptionalJSON(name string, v any) error {
	if err := f.JSON(name, v); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
