package input

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// utf16Order recognises UTF-16, which PowerShell writes, by its mark or its zeros. It is nil for anything else.
func utf16Order(head []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}), len(head) >= 4 && head[0] != 0 && head[1] == 0 && head[3] == 0:
		return binary.LittleEndian
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}), len(head) >= 4 && head[0] == 0 && head[1] != 0 && head[2] == 0:
		return binary.BigEndian
	}
	return nil
}

// utf16Reader reads UTF-16 as UTF-8.
type utf16Reader struct {
	source  *bufio.Reader
	order   binary.ByteOrder
	decoded bytes.Buffer
}

func newUTF16Reader(r io.Reader, order binary.ByteOrder) *utf16Reader {
	return &utf16Reader{source: bufio.NewReaderSize(r, 64<<10), order: order}
}

func (r *utf16Reader) Read(p []byte) (int, error) {
	if r.decoded.Len() > 0 {
		return r.decoded.Read(p)
	}
	data, err := r.source.Peek(r.source.Size())
	switch {
	case err != nil && !errors.Is(err, io.EOF), len(data) == 0:
		return 0, err
	case len(data)%2 != 0:
		return 0, errors.New("cut off in the middle of a UTF-16 character")
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = r.order.Uint16(data[2*i:])
	}
	if last := units[len(units)-1]; err == nil && 0xd800 <= last && last < 0xdc00 {
		units = units[:len(units)-1] // the second half of this character is still to come
	}
	r.decoded.WriteString(string(utf16.Decode(units)))
	if _, err := r.source.Discard(2 * len(units)); err != nil {
		return 0, err
	}
	return r.decoded.Read(p)
}

// normalise undoes what editors, shells and browsers do to text.
func normalise(data []byte) ([]byte, error) {
	// Files joined with cat have a mark at the start of each part.
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if joint := []byte("\n" + byteOrderMark); bytes.Contains(data, joint) {
		data = bytes.ReplaceAll(data, joint, []byte("\n"))
	}
	// Text copied from a web page has no-break spaces, which YAML would take for part of a key.
	if noBreak := []byte("\u00a0"); bytes.Contains(data, noBreak) {
		data = bytes.ReplaceAll(data, noBreak, []byte(" "))
	}
	switch {
	case bytes.IndexByte(data, 0) >= 0:
		return nil, errBinary
	case !utf8.Valid(data):
		// Names and states are ASCII, so a legacy code page costs only a character in a description.
		return bytes.ToValidUTF8(data, []byte("\uFFFD")), nil
	}
	return data, nil
}
