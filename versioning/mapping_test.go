package versioning_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/versioning"
)

func TestResolve(t *testing.T) {
	mapping := versioning.Mapping{
		"0.9": "r.example/op@sha256:aa", "0.10": "r.example/op@sha256:aa", "0.11": "r.example/op@sha256:bb",
		"tagged": "r.example:5000/op", "empty": "",
	}
	tests := []struct {
		name, image, wanted, want string
		candidates                []string
	}{
		{"the wanted version among several", "r.example/op@sha256:aa", "0.10", "0.10", nil},
		{"also when it is the older", "r.example/op@sha256:aa", "0.9", "0.9", nil},
		{"the only match", "r.example/op@sha256:bb", "0.10", "0.11", nil},
		{"behind a mirror", "mirror.example/x/y@sha256:bb", "", "0.11", nil},
		{"with a tag beside the digest", "r.example/op:v1@sha256:bb", "", "0.11", nil},
		{"the default tag, after a port", "r.example:5000/op:latest", "", "tagged", nil},
		{"several, none wanted", "r.example/op@sha256:aa", "0.11", "", []string{"0.10", "0.9"}},
		{"a tag behind a mirror proves nothing", "mirror.example/op:latest", "tagged", "", nil},
		{"a tag is not a digest", "r.example/op", "0.10", "", nil},
		{"no image matches nothing", "", "empty", "", nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			for range 50 { // map order varies from call to call
				got, err := mapping.Resolve(tt.image, tt.wanted)
				require.Equal(t, tt.want, got)
				if tt.want != "" {
					require.NoError(t, err)
					continue
				}
				var unresolved *versioning.ResolveError
				require.ErrorAs(t, err, &unresolved)
				assert.Equal(t, tt.candidates, unresolved.Candidates)
				assert.ErrorContains(t, err, tt.image)
			}
		})
	}
}
