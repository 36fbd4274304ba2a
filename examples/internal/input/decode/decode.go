// Package decode turns the text of one file into API objects. It takes YAML or JSON as oc prints it and
// as people paste it, and notices when a file was cut off.
package decode

import (
	"bytes"
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// errNotText is the refusal of a file with zero bytes in it, which no YAML or JSON has.
var errNotText = errors.New("not text: it is binary, or in an encoding other than UTF-8 or UTF-16 with a byte order mark")

// Record is one appearance of an object in a file.
type Record struct {
	// Path and Named are the file's.
	Path  string
	Named bool

	Kind    Kind
	Object  metav1.Object
	Deleted bool
	// Writes has the times of the object's managed fields, which date a state of a recording.
	Writes []metav1.ManagedFieldsEntry
}

// Key is what the copies and states of one object have in common.
type Key struct {
	Kind            Kind
	Namespace, Name string
}

// Key returns the object's key.
func (r Record) Key() Key { return Key{r.Kind, r.Object.GetNamespace(), r.Object.GetName()} }

// Options says what is known of a file, and what is wanted from it.
type Options struct {
	Path string
	// Named is whether the user gave this very file, not a folder or an archive that holds it.
	Named bool
	// Recording is whether the file is known to come from oc get -w.
	Recording bool
	Kinds     []Kind
}

// File returns all of the wanted objects in UTF-8 text, or fails. Only a recording may end in the
// middle of an object, since killing oc is the way to end one.
func File(data []byte, opts Options) (records []Record, warnings []string, err error) {
	f := file{Options: opts}
	if err := f.read(data); err != nil {
		return nil, nil, err
	}
	return f.records, f.warnings, nil
}

// file collects the objects of one file.
type file struct {
	Options
	records  []Record
	warnings []string
}

func (f *file) read(data []byte) error {
	if bytes.IndexByte(data, 0) >= 0 {
		return errNotText
	}
	data, clientErrors := stripPaste(normalise(data))
	err := f.readDocuments(data)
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

func (f *file) recognise(n *yaml.Node, listed Kind) (info kindInfo, wanted bool) {
	info, known := recognise(n, listed, f.Path)
	return info, known && slices.Contains(f.Kinds, info.kind)
}

// Changing returns the objects that one file shows at more than one resourceVersion, or being deleted.
func Changing(records []Record) map[Key]bool {
	first, found := map[Key]string{}, map[Key]bool{}
	for _, r := range records {
		id, version := r.Key(), r.Object.GetResourceVersion()
		if r.Deleted || Differ(first[id], version) {
			found[id] = true
		}
		first[id] = version
	}
	return found
}

// Differ is whether two values are both known, and not the same.
func Differ[S ~string](a, b S) bool { return a != "" && b != "" && a != b }
