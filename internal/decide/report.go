package decide

import (
	"bytes"
	"errors"
	"slices"

	"github.com/steadystate/steadystate/conditions"
)

// Clone returns a report that shares nothing with r. Of an error it keeps the text.
func Clone(r conditions.Report) conditions.Report {
	r.Findings, r.Versions = slices.Clone(r.Findings), slices.Clone(r.Versions)
	r.RelatedObjects, r.Conditions = slices.Clone(r.RelatedObjects), slices.Clone(r.Conditions)
	r.Extension, r.Parts = slices.Clone(r.Extension), slices.Clone(r.Parts)
	for i, part := range r.Parts {
		r.Parts[i] = Clone(part)
	}
	if r.Err != nil {
		r.Err = errors.New(r.Err.Error())
	}
	return r
}

// Same reports whether two reports say the same. It allocates nothing.
func Same(a, b *conditions.Report) bool {
	same := a.Source == b.Source && a.Role == b.Role && a.Delays == b.Delays && a.Remaining == b.Remaining &&
		a.Revision == b.Revision && a.Expires.Equal(b.Expires) && sameError(a.Err, b.Err) &&
		slices.Equal(a.Findings, b.Findings) && slices.Equal(a.Versions, b.Versions) && slices.Equal(a.Conditions, b.Conditions) &&
		(a.RelatedObjects == nil) == (b.RelatedObjects == nil) && slices.Equal(a.RelatedObjects, b.RelatedObjects) &&
		(a.Extension == nil) == (b.Extension == nil) && bytes.Equal(a.Extension, b.Extension) &&
		a.OmitsHealthyParts == b.OmitsHealthyParts && len(a.Parts) == len(b.Parts)
	for i := 0; same && i < len(a.Parts); i++ {
		same = Same(&a.Parts[i], &b.Parts[i])
	}
	return same
}

func sameError(a, b error) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return a.Error() == b.Error()
}
