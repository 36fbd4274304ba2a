package text

import (
	"fmt"
	"io"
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
		{"Cut keeps the start and the end", Cut("reading the blob failed: i/o timeout", 29), "reading the blob ...  timeout"},
		{"Cut stops between characters", Cut("éééééééé", 14), "ééé ... é"},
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

func TestRedact(t *testing.T) {
	const body = `error parsing HTTP 403 response body: invalid character '<' looking for beginning of value: `
	tests := []struct{ name, text, want string }{
		{"a signed URL loses its query", `Get "https://s3.example/x?X-Amz-Signature=SECRET&a=b": i/o timeout`, `Get "https://s3.example/x": i/o timeout`},
		{"also without quotes", `see https://h/x?sig=SECRET, or https://h#token=SECRET.`, `see https://h/x, or https://h.`},
		{"and in quotes within quotes", `"Get \"https://h/x?a=1\u0026sig=SECRET\": EOF"`, `"Get \"https://h/x\": EOF"`},
		{"a URL loses its user and password", `proxy http://me:SECRET@proxy:3128: refused`, `proxy http://proxy:3128: refused`},
		{"a token may be the user", `git+https://SECRET@host/repo`, `git+https://host/repo`},
		{"a password may have any character", `parse "postgres://me:S/E@C?R#ET@db:5432/app?password=SECRET": invalid port`, `parse "postgres://db:5432/app": invalid port`},
		{"a password beside a digest", `docker://me:SECRET@quay.io/web@sha256:0a`, `docker://quay.io/web@sha256:0a`},
		{"a bearer token goes", `header "Authorization: Bearer SECRET.a-b_c==" is bad`, `header "Authorization: Bearer [redacted]" is bad`},
		{"in any case", "BEARER SECRET and bearer\tSECRET", `BEARER [redacted] and bearer [redacted]`},
		{"so do basic credentials", `Authorization: Basic SECRET==`, `Authorization: Basic [redacted]`},
		{"and tokens that stand alone", `sha256~SECRETSECRETSECRETSECRET or eyJhbGci.eyJSECRET.c2ln expired`, `[redacted] or [redacted] expired`},
		{"a response keeps only its code", body + `"<?xml version=\"1.0\"?><Error><Code>AccessDenied</Code><Key>SECRET</Key></Error>", then "x"`, body + `"AccessDenied", then "x"`},
		{"or nothing, without one", body + `"<html>SECRET</html>"`, body + `"[redacted]"`},
		{"also if it was cut off", body + `"<Error><Code>SignatureDoesNotMatch</Code><SignatureProvided>SECRET`, body + `"SignatureDoesNotMatch"`},
		{"or is not quoted", "StatusCode: 403, <Error>\n<Code>ExpiredToken</Code><Token>SECRET</Token></Error>; retry", `StatusCode: 403, ExpiredToken; retry`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.want, Clean(tt.text))
			assert.Equal(t, tt.want, Clean(tt.want), "a stored text stays as it is")
		})
	}
	for _, harmless := range []string{
		"quay.io:443/web:2@sha256:0a", "docker-pullable://nginx@sha256:0a", "https://[::1]:5000/v2/a@b", "https://host:443/users/me@example.com",
		"invalid bearer token.", `Bearer realm="https://auth.example/token"`, "is it ready? see file:///etc/hosts",
	} {
		assert.Equal(t, harmless, Clean(harmless))
	}
}

func TestRedactError(t *testing.T) {
	err := RedactError(fmt.Errorf("https://me:SECRET@host: %w", io.EOF))
	assert.EqualError(t, err, "https://host: EOF")
	assert.ErrorIs(t, err, io.EOF)
}
