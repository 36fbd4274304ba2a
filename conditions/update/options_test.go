//go:build go1.25

package update_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions/update"
)

func TestSameUID(t *testing.T) {
	replace := func(s *hooked) { s.remove(); s.create() }
	atTheWrite := func(reply error) func(*hooked) {
		return func(s *hooked) { s.onWrite = once(func() error { replace(s); return reply }) }
	}
	tests := []struct {
		name    string
		arrange func(*hooked)
		want    error
		runs    int
		stored  []string
	}{
		{"the same object is written", func(*hooked) {}, nil, 1, []string{"Mine"}},
		{"it was replaced before the update", replace, update.ErrReplaced, 0, nil},
		{"it is replaced between the read and the write", atTheWrite(nil), update.ErrReplaced, 1, nil},
		{"it is replaced right after a 404", atTheWrite(apierrors.NewNotFound(resource, "x")), update.ErrReplaced, 1, nil},
		{"a replaced object counts as gone", replace, update.ErrGone, 0, nil},
	}
	for _, tt := range tests {
		bubble(t, tt.name, func(t *testing.T) {
			s, runs := newServer(t), 0
			seen, err := s.Server.Get(t.Context(), "x", metav1.GetOptions{})
			require.NoError(t, err)
			tt.arrange(s)
			_, err = update.Status(t.Context(), s, "x", func(o *co) error { runs++; return set("Mine")(o) }, update.SameUID(seen))
			require.ErrorIs(t, err, tt.want)
			assert.Equal(t, tt.runs, runs)
			assert.Equal(t, tt.stored, s.types())
		})
	}
}

func TestMisusedOptions(t *testing.T) {
	s := newServer(t)
	for want, opts := range map[string][]update.Option[*co]{
		"SameUID needs an object": {update.SameUID[*co](nil)},
		"without a UID":           {update.SameUID(&co{})},
		"cannot be combined":      {update.SameUID(&co{}), update.CreateIfMissing(s.Create, &co{})},
	} {
		_, err := update.Status(t.Context(), s, "x", set("Mine"), opts...)
		require.ErrorContains(t, err, want)
	}
	assert.Zero(t, s.puts)
}
