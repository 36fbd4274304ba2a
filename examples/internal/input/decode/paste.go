package decode

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/steadystate/steadystate/internal/text"
)

// All of these match at the start of a line, where YAML from oc has only top-level keys and dashes.
var (
	// $ oc get co, [me@host ~]$ oc get co, PS C:\> oc get co
	commandLine = regexp.MustCompile(`^([^\s{"-][^{"]{0,150}[$#%>❯] *|[$#%>❯+] *|➜ [^{"]{0,150} )?(oc|kubectl|omc|omg|cat)(\.exe)? `)
	barePrompt  = regexp.MustCompile(`^(\^C|([^\s{"#-][^{"]{0,150})?[$%❯]|[^\s{"#-][^{"]{0,150}[#>])\s*$`)
	// Warning: ... is deprecated, and klog's W0102 15:04:05.000000
	clientWarning = regexp.MustCompile(`^((?i:warning): |[IWE]\d{4} \d\d:\d\d:\d\d)`)
	clientError   = regexp.MustCompile(`^((?i:error): |Error from server|Unable to connect to the server|The connection to the server)`)
	colour        = regexp.MustCompile("\x1b\\[[0-9;]*m")
	objectStart   = regexp.MustCompile(`^(apiVersion:|kind:|\{\s*("|$))`)
	// fitsAtMargin matches what YAML or JSON may have at the start of a line.
	fitsAtMargin = regexp.MustCompile(`^([\s#{}"'\]&*!?%-]|\[\s*($|[{\["\]])|\.\.\.|[\w./<-]+ *:(\s|$)|$)`)
)

// normalise undoes what editors, shells and browsers do to text.
func normalise(data []byte) []byte {
	// Files joined with cat have a byte order mark at the start of each.
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	data = bytes.ReplaceAll(data, []byte("\n\uFEFF"), []byte("\n"))
	// Text copied from a web page has no-break spaces, which YAML would take for part of a key.
	data = bytes.ReplaceAll(data, []byte("\u00a0"), []byte(" "))
	// Names and states are ASCII, so a legacy code page costs only a character in a description.
	return bytes.ToValidUTF8(data, []byte("\uFFFD"))
}

// stripPaste takes away what a terminal or a Markdown page puts around oc's output, and returns any
// errors that oc printed. Lines keep their numbers.
func stripPaste(data []byte) (clean []byte, clientErrors []string) {
	if bytes.IndexByte(data, '\x1b') >= 0 {
		data = colour.ReplaceAll(data, nil)
	}
	fences := 0
	for line := range bytes.Lines(data) {
		if isFence(line) {
			fences++
		}
	}
	// Each command or fence starts a new output.
	outputs := [][]byte{nil}
	paired := fences > 0 && fences%2 == 0
	inFence, inProse := false, paired
	for line := range bytes.Lines(data) {
		switch {
		case isFence(line):
			inFence = !inFence
			inProse = paired && !inFence
			outputs, line = append(outputs, nil), []byte("\n")
		case inProse && objectStart.Match(line):
			inProse = false
		case inProse:
			line = []byte("\n")
		case line[0] == ' ', line[0] == '\n':
		case clientWarning.Match(line), line[0] == '#' && commandLine.Match(line): // the latter may be a comment
			line = []byte("\n")
		case clientError.Match(line):
			clientErrors, line = append(clientErrors, quote(line)), []byte("\n")
		case isPrompt(line):
			outputs, line = append(outputs, nil), []byte("\n")
		}
		outputs[len(outputs)-1] = append(outputs[len(outputs)-1], line...)
	}
	if slices.ContainsFunc(outputs, func(output []byte) bool { return !isJSON(output) }) {
		return bytes.Join(outputs, []byte("---")), clientErrors
	}
	return bytes.Join(outputs, nil), clientErrors
}

func isFence(line []byte) bool {
	return bytes.HasPrefix(line, []byte("```")) || bytes.HasPrefix(line, []byte("~~~"))
}

func isPrompt(line []byte) bool {
	firstWord, _, _ := bytes.Cut(line, []byte(" "))
	isKey := bytes.HasSuffix(firstWord, []byte(":"))
	return !isKey && (commandLine.Match(line) || barePrompt.Match(line))
}

// strayLine names the first line that cannot be part of an object, if there is one.
func strayLine(data []byte) error {
	number := 0
	for line := range bytes.Lines(data) {
		number++
		cutShort := number > 1 && !bytes.ContainsAny(line, " \n")
		if line[0] != ' ' && !cutShort && !fitsAtMargin.Match(line) {
			return fmt.Errorf("line %d is not YAML or JSON: %s; remove it", number, quote(line))
		}
	}
	return nil
}

func quote(line []byte) string {
	return fmt.Sprintf("%q", text.Cut(string(bytes.TrimSpace(line)), 200))
}

// IsClientError is whether text starts with an error that oc printed.
func IsClientError(data []byte) bool { return clientError.Match(data) }
