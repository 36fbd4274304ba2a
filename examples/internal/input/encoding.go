package input

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf16"
	"unicode/utf8"
)

// toUTF8 undoes what editors and shells do to text: byte order marks, and PowerShell's UTF-16.
func toUTF8(data []byte) ([]byte, error) {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte{0x1f, 0x8b}), bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return nil, errors.New("a compressed archive; unpack it and give the folder")
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), len(data) >= 4 && data[0] != 0 && data[1] == 0 && data[3] == 0:
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), len(data) >= 4 && data[0] == 0 && data[1] != 0 && data[2] == 0:
		order = binary.BigEndian
	}
	if order != nil {
		if len(data)%2 != 0 {
			return nil, errors.New("cut off in the middle of a UTF-16 character")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}

	// Files joined with cat have a mark at the start of each part.
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if joint := []byte("\n\uFEFF"); bytes.Contains(data, joint) {
		data = bytes.ReplaceAll(data, joint, []byte("\n"))
	}
	switch {
	case bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New("binary data, not YAML or JSON")
	case !utf8.Valid(data):
		// Names and states are ASCII, so a legacy code page costs only a character in a description.
		return bytes.ToValidUTF8(data, []byte("\uFFFD")), nil
	}
	return data, nil
}
