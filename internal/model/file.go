package model

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the default model
	"encoding/binary"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// A file is the magic line, the format as a little-endian 32-bit number,
// the SHA-256 of the rest, and the Model as a gob. Its Network's vectors follow that,
// so that they can be used without a copy. Format 1 has no Network.
const (
	magic  = "threatlinker model\n"
	format = 2

	sumAt   = len(magic) + 4
	bodyAt  = sumAt + sha256.Size
	maxSize = 1 << 30
)

//go:embed default.model
var embedded []byte

// A test has checked the embedded model's header, so a start need not read all of it.
var defaultModel = sync.OnceValues(func() (*Model, error) { return decodeBody(embedded) })

// Default returns the embedded model.
func Default() (*Model, error) { return defaultModel() }

// Load reads a model file. An empty path gives the embedded model.
func Load(path string) (*Model, error) {
	if path == "" {
		return Default()
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxSize {
		return nil, fmt.Errorf("%s: %w", path, errNotModel)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

var errNotModel = errors.New("not a model file; `threatlinker train` writes them")

// Decode reads a model from the bytes of its file, which it goes on using.
func Decode(data []byte) (*Model, error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return nil, errNotModel
	}
	if len(data) < bodyAt {
		return nil, damaged(io.ErrUnexpectedEOF)
	}
	if found := binary.LittleEndian.Uint32(data[len(magic):]); found < 1 || found > format {
		return nil, fmt.Errorf("the model has format %d, and this program reads formats 1 to %d; upgrade threatlinker", found, format)
	}
	if sum := sha256.Sum256(data[bodyAt:]); !bytes.Equal(sum[:], data[sumAt:bodyAt]) {
		return nil, damaged(errors.New("its checksum does not match"))
	}
	return decodeBody(data)
}

func decodeBody(data []byte) (*Model, error) {
	m, body := new(Model), bytes.NewBuffer(data[bodyAt:])
	if err := gob.NewDecoder(body).Decode(m); err != nil {
		return nil, damaged(err)
	}
	if m.Network != nil {
		m.Network.Vectors = body.Bytes()
	}
	if err := m.check(); err != nil {
		return nil, damaged(err)
	}
	m.Version = hex.EncodeToString(data[sumAt:][:6])
	return m, nil
}

func damaged(cause error) error {
	return fmt.Errorf("the model is damaged: %w; copy or train it again", cause)
}

// Encode writes the model's file.
func (m *Model) Encode(w io.Writer) error {
	unversioned := *m
	unversioned.Version = ""
	var vectors []byte
	if m.Network != nil {
		unversioned.Network = new(*m.Network)
		vectors, unversioned.Network.Vectors = m.Network.Vectors, nil
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(&unversioned); err != nil {
		return err
	}
	_, err := w.Write(seal(append(body.Bytes(), vectors...)))
	return err
}

// seal puts the header before a body.
func seal(body []byte) []byte {
	sum := sha256.Sum256(body)
	data := binary.LittleEndian.AppendUint32([]byte(magic), format)
	return append(append(data, sum[:]...), body...)
}
