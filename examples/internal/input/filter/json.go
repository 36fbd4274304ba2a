package filter

import (
	"bytes"
)

// jsonScanner finds the top-level values, the items of a list and their kinds by counting brackets.
type jsonScanner struct {
	filter *filter
	depth  int
	// listDepth is the depth just inside the array of items, or 0 outside it.
	listDepth int

	inString, escaped bool
	// word is the start of the last string among a part's own keys and values.
	word []byte
	// key is the key whose value comes next, if it is one of the part's own.
	key string
}

// longestWord is longer than any kind, which is a DNS label with List after it.
const longestWord = 80

// scan passes the chunk to the filter. If it meets text between values that is not JSON, it returns the rest.
func (j *jsonScanner) scan(chunk []byte) (rest []byte) {
	written := 0
	flush := func(end int) {
		j.filter.write(chunk[written:end])
		written = end
	}
	for at := 0; at < len(chunk); at++ {
		if j.inString {
			at += j.takeString(chunk[at:]) - 1
			continue
		}
		c := chunk[at]
		switch {
		case c <= ' ':
		case j.depth == 0 && c != '{' && c != '[':
			flush(at)
			return chunk[at:]
		case c == '"':
			j.inString, j.word = true, j.word[:0]
		case j.depth > j.listDepth+1: // too deep for anything but the count to matter
			j.depth += nesting(c)
		default:
			flush(at)
			j.takeSign(chunk[at : at+1])
			written++
		}
	}
	flush(len(chunk))
	return nil
}

func nesting(c byte) int {
	switch c {
	case '{', '[':
		return 1
	case '}', ']':
		return -1
	}
	return 0
}

// takeString returns how many bytes of text, at least one, belong to the string that is open.
func (j *jsonScanner) takeString(text []byte) int {
	if j.escaped {
		j.escaped = false
		return 1
	}
	end := bytes.IndexByte(text, '"')
	if end < 0 {
		end = len(text)
	}
	backslashes := end - len(bytes.TrimRight(text[:end], `\`))
	if j.depth == j.listDepth+1 {
		j.word = append(j.word, text[:min(end, longestWord-len(j.word))]...)
	}
	if end == len(text) {
		j.escaped = backslashes%2 == 1
		return end
	}
	j.inString = backslashes%2 == 1
	if !j.inString && j.key == "kind" && j.depth == j.listDepth+1 {
		j.filter.noteKind(j.word)
	}
	return end + 1
}

// takeSign takes one byte outside a string, in a part itself or between parts, and writes it.
func (j *jsonScanner) takeSign(sign []byte) {
	c, key := sign[0], j.key
	betweenItems := j.listDepth > 0 && j.depth == j.listDepth
	j.key = ""
	j.depth += nesting(c)
	switch {
	case c == ':':
		j.key = string(j.word)
	case c == '[' && j.listDepth == 0 && (j.depth == 1 || key == "items"):
		j.listDepth = j.depth
	case betweenItems && nesting(c) > 0:
		j.filter.openItem()
		if j.filter.keptItem {
			j.filter.write([]byte(","))
		}
	case betweenItems && nesting(c) < 0:
		j.listDepth = 0
	case betweenItems: // a comma is written with the item after it, since that may be dropped
		return
	}
	j.filter.write(sign)
	switch j.depth {
	case 0:
		j.filter.closeDocument()
	case j.listDepth:
		j.filter.closeItem()
	}
}
