package input

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// lossError is the failure of a file in which something wanted was seen.
type lossError struct{ error }

func (e lossError) Unwrap() error { return e.error }

// blame marks an error as a loss if the sieve kept anything.
func (s *sieve) blame(err error) error {
	if err != nil && (s.sawWanted || s.interest.hasClue(s.text)) {
		return lossError{err}
	}
	return err
}

// losesObjects is whether a failed file shows that it has wanted objects: by its text, by its name
// or, for a damaged archive, by those before the damage. An archive that cannot be opened shows
// nothing, and often lies beside the folder that it was unpacked to.
func (s *search) losesObjects(p place, err error) bool {
	gaveObjects := len(s.records) > 0 && strings.HasPrefix(s.records[len(s.records)-1].path, p.path+"/")
	return errors.As(err, new(lossError)) || s.interest.inPath(p.inner) || gaveObjects && errors.Is(err, errDamaged)
}

// withoutTwins leaves out the files whose objects were read from their twin. A must-gather has an
// operator in both clusteroperators.yaml and clusteroperators/NAME.yaml.
func withoutTwins(unread []string, records []record) []string {
	if len(unread) == 0 {
		return nil
	}
	twins := map[string]bool{}
	for _, r := range records {
		file := filepath.ToSlash(r.path)
		extension := path.Ext(file)
		twins[path.Dir(file)+extension] = true
		twins[path.Join(strings.TrimSuffix(file, extension), r.object.GetName()+extension)] = true
	}
	return slices.DeleteFunc(slices.Clone(unread), func(file string) bool {
		file = path.Clean(filepath.ToSlash(file))
		return twins[file] && strings.Contains(file, "cluster-scoped-resources/")
	})
}
