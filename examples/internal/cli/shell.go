package cli

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./-][\w./:=@-]*$`)

// ShellCommand joins words so that a POSIX shell passes each on as it is. It returns false for a
// word that cannot be shown or pasted safely: one that is not printable ASCII, or has a backslash,
// which some shells act on even between single quotes.
func ShellCommand(words ...string) (command string, ok bool) {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plainWord.MatchString(word):
			quoted[i] = word
		case strings.ContainsFunc(word, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }):
			return "", false
		default:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " "), true
}
