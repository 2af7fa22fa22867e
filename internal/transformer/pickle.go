package transformer

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/pytorch"
	"github.com/nlpodyssey/gopickle/types"
	"github.com/nlpodyssey/safetensors"
)

// A file's own word on sizes is not trusted. Real weights stay far below these limits.
const (
	maxOpcodes  = 1 << 17 // a tensor takes about 40
	maxArgument = 512     // bytes; the longest are tensors' names
	maxRank     = 8
	maxGrowth   = 4 // unpacked bytes, or numbers in tensors, for each byte of the file
)

var errOversized = errors.New("it declares more data than it can hold")

// A storage is the bytes behind tensors. It stands in for the library's, which allocates any declared length.
type storage struct {
	pytorch.StorageInterface
	kind safetensors.DType
	data []byte
}

// storages are a file's, by key.
type storages map[string]*storage

// withPickle reads PyTorch's own format. It builds tensors and containers, and refuses any other class.
func withPickle(name string, use func(checkpoint) error) error {
	c, err := parsePickle(name)
	if err != nil {
		return err
	}
	return use(c)
}

func parsePickle(name string) (c checkpoint, err error) {
	defer func() {
		if cause := recover(); cause != nil { // a value of the wrong type, here or in the library
			c, err = nil, damaged(cause)
		}
	}()
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	read, r := storages.readZip, io.NewSectionReader(f, 0, info.Size())
	const protocol = 0x80 // starts the pickles that came before zips
	if first, _ := bufio.NewReader(f).ReadByte(); first == protocol {
		read = storages.readLegacy
	}
	content, err := read(storages{}, r)
	if err != nil {
		return nil, err
	}
	c, room := checkpoint{}, float64(maxGrowth*r.Size())
	add := func(key, value any) {
		name, _ := key.(string)
		if t, ok := value.(*pytorch.Tensor); ok {
			c[name] = tensor{t.Size, func(dst []float32) error { return gather(dst, t) }}
			numbers := 1.0
			for _, n := range t.Size {
				numbers *= float64(max(n, 0))
			}
			room -= numbers // views can repeat a few numbers without end
		}
	}
	switch dict := content.(type) {
	case *types.OrderedDict:
		for key, entry := range dict.Map {
			add(key, entry.Value)
		}
	case *types.Dict:
		for _, entry := range *dict {
			add(entry.Key, entry.Value)
		}
	}
	if room < 0 {
		return nil, damaged(errOversized)
	}
	return c, nil
}

// readZip reads every member to its end, which tests its checksum.
func (s storages) readZip(r *io.SectionReader) (any, error) {
	z, err := zip.NewReader(r, r.Size())
	if err != nil {
		return nil, damaged(err)
	}
	members, room := map[string][]byte{}, uint64(maxGrowth*r.Size())
	for _, file := range z.File {
		if file.UncompressedSize64 > room {
			return nil, damaged(errOversized)
		}
		room -= file.UncompressedSize64
		member, err := file.Open()
		if err == nil {
			members[path.Base(file.Name)], err = io.ReadAll(member)
			err = errors.Join(err, member.Close())
		}
		if err != nil {
			return nil, damaged(err)
		}
	}
	content, err := s.unpickle(bytes.NewBuffer(members["data.pkl"]))
	for key, storage := range s {
		storage.data = members[key]
	}
	return content, err
}

// readLegacy reads three pickles of header, the content and the storages' keys. Each storage follows its length.
func (s storages) readLegacy(r *io.SectionReader) (any, error) {
	data := make([]byte, r.Size())
	_, err := io.ReadFull(r, data)
	rest, parts := bytes.NewBuffer(data), [5]any{}
	for i := 0; i < len(parts) && err == nil; i++ {
		parts[i], err = s.unpickle(rest)
	}
	if err != nil {
		return nil, err
	}
	for _, key := range *parts[4].(*types.List) {
		storage, length := s[key.(string)], unsigned(rest.Next(8))
		if length > uint64(rest.Len())/storage.kind.Size() {
			return nil, damaged(errOversized)
		}
		storage.data = rest.Next(int(length * storage.kind.Size()))
	}
	return parts[3], nil
}

func (s storages) unpickle(r *bytes.Buffer) (any, error) {
	code, err := nextPickle(r)
	if err != nil {
		return nil, damaged(err)
	}
	u := pickle.NewUnpickler(bytes.NewReader(code))
	u.FindClass = findClass
	u.PersistentLoad = func(id any) (any, error) {
		fields := *id.(*types.Tuple) // "storage", class, key, device, length
		key := fields[2].(string)
		if s[key] == nil {
			s[key] = &storage{kind: fields[1].(safetensors.DType)}
		}
		return s[key], nil
	}
	content, err := u.Load()
	if err != nil {
		return nil, fmt.Errorf("the file is truncated or damaged, or holds more than tensors (%.200s)", err.Error())
	}
	return content, nil
}

// nextPickle takes one pickle from r, and checks its lengths before the library allocates them.
func nextPickle(r *bytes.Buffer) (code []byte, err error) {
	// The bytes that follow an opcode: its argument or, for the counted ones, the argument's length.
	widths := map[int]string{1: "Khq\x80\x82UC\x8a\x8c", 2: "M\x83", 4: "Jjr\x84TXB\x8b", 8: "G\x95\x8d\x8e\x96"}
	const counted, lines = "UC\x8a\x8cTXB\x8b\x8d\x8e\x96", "FILPSVgpccii" // c and i take two lines
	for range maxOpcodes {
		start := r.Bytes()
		op, err := r.ReadByte()
		if err != nil {
			return nil, io.ErrUnexpectedEOF
		}
		for width, ops := range widths {
			if strings.IndexByte(ops, op) < 0 {
				continue
			}
			if n := unsigned(r.Next(width)); strings.IndexByte(counted, op) >= 0 {
				r.Next(int(min(n, maxArgument)))
			}
		}
		for range bytes.Count([]byte(lines), []byte{op}) {
			_, _ = r.ReadBytes('\n') // the next opcode notices the end
		}
		switch taken := len(start) - r.Len(); {
		case taken > maxArgument:
			return nil, errors.New("it declares a value too long for a list of tensors")
		case op == '.':
			return append(code, op), nil
		case op == 'b': // attributes are of no use here, and each object would get a copy, so pop them
			code = append(code, '0')
		case op != 0x95: // a frame only declares a length
			code = append(code, start[:taken]...)
		}
	}
	return nil, errors.New("its list of tensors is too long")
}

func unsigned(littleEndian []byte) uint64 {
	var b [8]byte
	copy(b[:], littleEndian)
	return binary.LittleEndian.Uint64(b[:])
}

func findClass(module, name string) (any, error) {
	kind, ok := map[string]safetensors.DType{
		"FloatStorage": safetensors.F32, "HalfStorage": safetensors.F16, "BFloat16Storage": safetensors.BF16,
		"DoubleStorage": safetensors.F64, "LongStorage": safetensors.I64, "IntStorage": safetensors.I32,
		"ShortStorage": safetensors.I16, "CharStorage": safetensors.I8, "ByteStorage": safetensors.U8, "BoolStorage": safetensors.BOOL,
	}[name]
	switch {
	case module == "torch" && ok:
		return kind, nil
	case module == "torch._utils" && name == "_rebuild_tensor_v2":
		return rebuildTensor{}, nil
	}
	return nil, fmt.Errorf("class not found: %s %s", module, name)
}

type rebuildTensor struct{}

// Call limits the shape and strides, of which each tensor gets a copy.
func (rebuildTensor) Call(args ...any) (any, error) {
	if max(args[2].(*types.Tuple).Len(), args[3].(*types.Tuple).Len()) > maxRank {
		return nil, errors.New("a tensor has too many dimensions")
	}
	return new(pytorch.RebuildTensorV2).Call(args...)
}

// gather copies a vector or matrix, which may be any view of its storage.
func gather(dst []float32, t *pytorch.Tensor) error {
	if len(t.Stride) != len(t.Size) {
		return damaged("a tensor lacks strides")
	}
	s := t.Source.(*storage)
	width := int(s.kind.Size())
	length, cols, rowStride, colStride := len(s.data)/width, t.Size[len(t.Size)-1], t.Stride[0], t.Stride[len(t.Size)-1]
	for row := range len(dst) / cols {
		for col := range cols {
			at := t.StorageOffset + row*rowStride + col*colStride
			if at < 0 || at >= length {
				return damaged("a tensor lies outside its storage")
			}
			if err := decode(dst[row*cols+col:][:1], s.kind, s.data[at*width:]); err != nil {
				return err
			}
		}
	}
	return nil
}
