package input

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// record is one appearance of an object in a file.
type record struct {
	place
	kind    Kind
	object  metav1.Object
	deleted bool
	// writes has the times of the object's managed fields, which date a state of a recording.
	writes []metav1.ManagedFieldsEntry
}

type identity struct {
	kind            Kind
	namespace, name string
}

func (r record) identity() identity {
	return identity{r.kind, r.object.GetNamespace(), r.object.GetName()}
}

// file gathers the objects of one file.
type file struct {
	place
	wanted []Kind
	// watched is whether the file is known to come from oc get -w.
	watched bool

	records  []record
	warnings []string
}

// read takes all of the file's objects, or fails. Only a recording may end in the middle of an
// object, since killing oc is the way to end one.
func (f *file) read(data []byte) error {
	data, err := normalise(data)
	if err != nil {
		return err
	}
	data, clientErrors := unwrap(data)
	err = f.readDocuments(data)
	switch {
	case len(clientErrors) == 0:
	case len(f.records) == 0:
		return errors.New("it holds an error from oc instead of objects: " + clientErrors[len(clientErrors)-1])
	default:
		f.warnings = append(f.warnings, "oc printed an error, so objects may be missing: "+clientErrors[0])
	}
	return err
}

func (f *file) readDocuments(data []byte) error {
	documents, err := parse(data)
	if len(documents) == 0 {
		return err
	}
	whole := documents
	mayBeCut := err == nil && !isJSON(data)
	if mayBeCut {
		whole = documents[:len(documents)-1]
	}
	for _, document := range whole {
		if err := f.collectDocument(document); err != nil {
			return err
		}
	}
	if mayBeCut {
		return f.readEnding(data, documents)
	}
	if err != nil && f.isRecording() {
		f.warnOfCut()
		return nil
	}
	return err
}

// readEnding takes the last document of a YAML file, if it is whole.
func (f *file) readEnding(data []byte, documents []*yaml.Node) error {
	last, before := documents[len(documents)-1], len(f.records)
	err := f.collectDocument(last)
	_, wanted := f.recognise(last, "")
	foreign := !wanted && lookUp(last, "metadata") != nil && lookUp(last, "kind") != nil
	cut := err != nil || !foreign && endsEarly(data, documents)
	if cut && before > 0 && f.isRecording() {
		f.records = f.records[:before]
		f.warnOfCut()
		return nil
	}
	if err != nil || f.isRecording() && lookUp(last, "items") == nil && before > 0 {
		return err
	}
	doubt, err := f.checkEnding(data, last)
	if doubt != "" && len(f.records) > 0 {
		f.warnings = append(f.warnings, doubt)
	}
	return err
}

func (f *file) warnOfCut() {
	f.warnings = append(f.warnings, "the recording ends in the middle of an object, which is left out; all before it is used")
}

func (f *file) isRecording() bool {
	return len(f.records) > 0 && (f.watched || len(changing(f.records)) > 0)
}

func (f *file) recognise(n *yaml.Node, listed Kind) (info kindInfo, wanted bool) {
	info, known := recognise(n, listed, f.path)
	return info, known && slices.Contains(f.wanted, info.kind)
}

// changing returns the objects that one file shows at more than one resourceVersion, or being deleted.
func changing(records []record) map[identity]bool {
	first, found := map[identity]string{}, map[identity]bool{}
	for _, r := range records {
		id, version := r.identity(), r.object.GetResourceVersion()
		if r.deleted || differ(first[id], version) {
			found[id] = true
		}
		first[id] = version
	}
	return found
}
