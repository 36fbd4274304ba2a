package filter

import (
	"bytes"
)

// yamlScanner finds the documents, the items of a list and their kinds by indentation alone.
// What is laid out in another way stays one part, which the filter judges by its words.
type yamlScanner struct {
	filter *filter
	// midLine is whether the last chunk ended in the middle of a line.
	midLine bool
	yamlPosition
}

// yamlPosition is where in a document the scanner is. The zero value is its start, where a list may begin.
type yamlPosition struct {
	list listState
	// dashIndent and keyIndent are the columns of the items' dashes and of their keys.
	dashIndent, keyIndent int
	// sawVersion and sawKind are whether the document has had these top-level keys.
	sawVersion, sawKind bool
}

type listState int

const (
	beforeList listState = iota
	inList
	outsideList
)

// scan passes the chunk to the filter in runs, each from one line that matters to the next.
func (y *yamlScanner) scan(chunk []byte) {
	written := 0
	for at := 0; at < len(chunk); {
		if chunk[at] == '\n' {
			at, y.midLine = at+1, false
			continue
		}
		line := chunk[at:]
		if end := bytes.IndexByte(line, '\n'); end >= 0 {
			line = line[:end+1]
		}
		if !y.midLine && y.matters(line) {
			y.filter.write(chunk[written:at])
			written = at
			y.takeLine(line)
		}
		at, y.midLine = at+len(line), line[len(line)-1] != '\n'
	}
	y.filter.write(chunk[written:])
}

// matters is false for a line that is nested too deep to start a part or to give its kind.
func (y *yamlScanner) matters(line []byte) bool {
	switch y.list {
	case inList:
		return len(line) <= y.keyIndent || indentOf(line[:y.keyIndent+1]) <= y.keyIndent
	case outsideList:
		return line[0] != ' '
	default:
		return true
	}
}

func (y *yamlScanner) takeLine(line []byte) {
	line = bytes.TrimPrefix(line, []byte("\uFEFF")) // files joined with cat each have a byte order mark
	indent := indentOf(line)
	content := bytes.TrimRight(line[indent:], " \t\r\n")
	switch {
	case len(content) == 0, content[0] == '#':
	case indent == 0 && startsWithToken(content, "---"):
		y.startDocument()
	case startsWithToken(content, "-") && (y.list == beforeList || y.list == inList && indent == y.dashIndent):
		gap := 1 + indentOf(content[1:])
		y.list, y.dashIndent, y.keyIndent = inList, indent, indent+gap
		y.filter.openItem()
		y.takeKey(content[gap:])
	case indent == 0:
		y.takeTopLine(content)
	case y.list == inList && indent == y.keyIndent:
		y.takeKey(content)
	case y.list == beforeList:
		y.list = outsideList
	}
}

func (y *yamlScanner) startDocument() {
	y.filter.closeDocument()
	y.yamlPosition = yamlPosition{}
}

func (y *yamlScanner) takeTopLine(content []byte) {
	y.filter.closeItem()
	isVersion, isKind := startsWithToken(content, "apiVersion:"), startsWithToken(content, "kind:")
	// Output that was joined without --- must not be dropped along with what stands before it.
	if y.filter.dropping() && (isVersion && y.sawVersion || isKind && y.sawKind || content[0] == '{') {
		y.startDocument()
	}
	y.sawVersion, y.sawKind = y.sawVersion || isVersion, y.sawKind || isKind
	y.list = outsideList
	if string(content) == "items:" {
		y.list = beforeList
	}
	y.takeKey(content)
}

func (y *yamlScanner) takeKey(content []byte) {
	if value, found := bytes.CutPrefix(content, []byte("kind: ")); found {
		y.filter.noteKind(bytes.Trim(value, ` "'`))
	}
}

func indentOf(line []byte) int {
	for i, c := range line {
		if c != ' ' {
			return i
		}
	}
	return len(line)
}

// startsWithToken is whether content starts with token, and then a space or nothing.
func startsWithToken(content []byte, token string) bool {
	return len(content) >= len(token) && string(content[:len(token)]) == token && (len(content) == len(token) || content[len(token)] == ' ')
}
