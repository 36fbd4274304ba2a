package text

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestText(t *testing.T) {
	tests := []struct{ name, got, want string }{
		{"Clean keeps newlines and drops escapes", Clean(" a\r\nb\x1b[31m\x00c "), "a\nb [31m c"},
		{"Clean drops C1 controls and direction overrides", Clean("a\u009bb\u202ec\u2028d"), "a b c d"},
		{"Clean replaces invalid bytes", Clean("a\xffé"), "a\uFFFDé"},
		{"Line joins lines", Line("a\nb"), "a b"},
		{"Cut leaves what fits", Cut("abcde", 5), "abcde"},
		{"Cut stops between characters", Cut("ééééé", 8), "éé..."},
		{"List names a few", List([]string{"a", "b"}, 2), "a, b"},
		{"List counts the rest", List([]string{"a", "b", "c"}, 1), "a and 2 more"},
		{"Token keeps a CamelCase word", Token("TLS2Error", "X"), "TLS2Error"},
		{"Token joins words", Token("3 pods not_ready::now", "X"), "PodsNotReadyNow"},
		{"Token falls back without a letter", Token("42 é", "X"), "X"},
		{"Token is bounded", Token(strings.Repeat("A", 500), "X"), strings.Repeat("A", 128)},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) { assert.Equal(t, tt.want, tt.got) })
	}
}
