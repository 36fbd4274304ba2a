// Package text makes strings from a cluster safe to store and to print.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns s as valid UTF-8, trimmed, without secrets, and with a space for every control character
// but newline. Call it before [Cut], which could leave half of a secret that no longer looks like one.
func Clean(s string) string {
	if !printableASCII(s) {
		s = strings.Map(func(r rune) rune {
			if Unsafe(r) {
				return ' '
			}
			return r // Map turns an invalid byte into U+FFFD.
		}, strings.ReplaceAll(s, "\r\n", "\n"))
	}
	return strings.TrimSpace(Redact(s))
}

// Line is Clean for text that must stay on one line.
func Line(s string) string { return strings.ReplaceAll(Clean(s), "\n", " ") }

// Unsafe reports whether a terminal would act on r instead of showing it. A newline is safe.
func Unsafe(r rune) bool {
	return r != '\n' && unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func printableASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// Cut shortens s to at most limit bytes, between characters. It takes out the middle, since a wrapped
// error starts with what was tried and ends with why that failed.
func Cut(s string, limit int) string {
	const mark = " ... "
	if len(s) <= limit {
		return s
	}
	kept := max(limit-len(mark), 0)
	head, tail := kept-kept/3, len(s)-kept/3
	for head > 0 && !utf8.RuneStart(s[head]) {
		head--
	}
	for tail < len(s) && !utf8.RuneStart(s[tail]) {
		tail++
	}
	return strings.TrimSpace(s[:head] + mark + s[tail:])
}

// List names the first few items and counts the rest: "a, b and 3 more".
func List(items []string, few int) string {
	if len(items) <= few {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:few], ", ") + " and " + strconv.Itoa(len(items)-few) + " more"
}

// Token returns s as one CamelCase word of at most 128 ASCII letters and digits,
// or fallback if s has no letter to start it with.
func Token(s, fallback string) string {
	const limit = 128
	if IsToken(s) && len(s) <= limit {
		return s
	}
	var word []byte
	capital := true
	for i := 0; i < len(s) && len(word) < limit; i++ {
		c := s[i]
		keep := isUpper(c) || isLower(c) || isDigit(c) && len(word) > 0
		if keep {
			if capital && isLower(c) {
				c -= 'a' - 'A'
			}
			word = append(word, c)
		}
		capital = !keep
	}
	if len(word) == 0 {
		return fallback
	}
	return string(word)
}

// IsToken reports whether s is one CamelCase word.
func IsToken(s string) bool {
	for i := range len(s) {
		if !isUpper(s[i]) && !isLower(s[i]) && !isDigit(s[i]) {
			return false
		}
	}
	return s != "" && isUpper(s[0])
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Reason returns s if it has at most 256 bytes and Kubernetes allows it as a condition's reason,
// as it does "Prefix_Reason". Otherwise it returns Token(s, fallback).
func Reason(s, fallback string) string {
	if s == "" || len(s) > 256 {
		return Token(s, fallback)
	}
	for i := range len(s) {
		c, first, last := s[i], i == 0, i == len(s)-1
		allowed := isUpper(c) || isLower(c) || !first && (isDigit(c) || c == '_') || !first && !last && (c == ',' || c == ':')
		if !allowed {
			return Token(s, fallback)
		}
	}
	return s
}

// ExactReason is Reason for a ClusterOperator, whose schema has no pattern. It also keeps
// what library-go makes there, such as "_DeploymentsAvailable" and "setup-job_JobRunning".
func ExactReason(s, fallback string) string {
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_,:-.", r)
	}
	if len(s) > 256 || strings.ContainsFunc(s, odd) || !strings.ContainsFunc(s, unicode.IsLetter) {
		return Token(s, fallback)
	}
	return s
}
