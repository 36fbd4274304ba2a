// Package decode turns the text of one file into API objects. It takes YAML or JSON as oc prints it and
// as people paste it, and notices when a file was cut off.
package decode

import (
	"bytes"
	"errors"
	"maps"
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
	warning, err := f.checkEnding(data, last)
	if warning != "" && len(f.records) > 0 {
		f.warnings = append(f.warnings, warning)
	}
	return err
}

func (f *file) warnOfCut() {
	f.warnings = append(f.warnings, "the recording ends in the middle of an object, which is left out; all before it is used")
}

func (f *file) isRecording() bool {
	return len(f.records) > 0 && (f.Recording || len(Changing(f.records)) > 0)
}

// checkEnding looks for signs that YAML, which has no end mark, was cut off. oc ends its output with a newline, a list with
// its kind and metadata, and an object of a wanted kind with its status. Other kinds, such as a Role, may end anywhere.
func (f *file) checkEnding(data []byte, last *yaml.Node) (warning string, err error) {
	midLine := !bytes.HasSuffix(data, []byte("\n"))
	openList := false
	if items := lookUp(last, "items"); items != nil && len(items.Content) > 0 {
		if lookUp(last, "kind") != nil || lookUp(last, "metadata") != nil || lookUp(last, "apiVersion") == nil {
			return "", nil
		}
		openList, last = true, items.Content[len(items.Content)-1]
	}
	_, wanted := f.recognise(last, "")
	otherKind := !wanted && lookUp(last, "kind") != nil
	fromServer := scalar(lookUp(last, "metadata", "uid"))+scalar(lookUp(last, "metadata", "creationTimestamp")) != ""
	noStatus := isNull(lookUp(last, "status"))
	// Without its status, a stream that has lost its tags too would pass for healthy.
	spec, tags := lookUp(last, "spec"), lookUp(last, "spec", "tags")
	noSpec := isNull(spec) || lookUp(spec, "lookupPolicy") != nil && (tags == nil || len(tags.Content) == 0)
	switch {
	case openList && !otherKind && (noStatus || fromServer):
		return "", errors.New("cut off: the list has no kind after its items; if it is whole, add kind: List")
	case openList:
		return "the list has no kind after its items; it may be cut off", nil
	case !wanted:
		return "", nil
	case fromServer && noStatus && (midLine || noSpec):
		return "", errors.New("cut off: it ends before its last object does")
	case fromServer && (midLine || noStatus):
		return "it ends without a status or a newline; it may be cut off", nil
	}
	return "", nil
}

// endsEarly is whether the last document of a YAML recording is only the start of one. The
// documents before it show how a whole one ends.
func endsEarly(data []byte, documents []*yaml.Node) bool {
	last, earlier := documents[len(documents)-1], documents[:len(documents)-1]
	if lookUp(last, "object") != nil {
		return eventType(last) == "" // the type is printed last
	}
	name := scalar(lookUp(last, "metadata", "name"))
	if name == "" {
		return lookUp(last, "items") == nil
	}
	if scalar(lookUp(last, "metadata", "creationTimestamp")) != "" && (!bytes.HasSuffix(data, []byte("\n")) || lookUp(last, "spec") == nil) {
		return true
	}
	for _, document := range slices.Backward(earlier) {
		if scalar(lookUp(document, "metadata", "name")) == name && scalar(lookUp(document, "kind")) == scalar(lookUp(last, "kind")) {
			recreated := Differ(scalar(lookUp(document, "metadata", "uid")), scalar(lookUp(last, "metadata", "uid")))
			return !recreated && stopsShort(last, document)
		}
	}
	return false
}

// stopsShort follows the last line of n down the tree, and says whether an earlier state of the
// same object went on from there. oc prints keys in order.
func stopsShort(n, earlier *yaml.Node) bool {
	n, earlier = resolve(n), resolve(earlier)
	switch {
	case earlier == nil || len(earlier.Content) == 0:
		return false
	case len(n.Content) == 0:
		return n.Kind == yaml.ScalarNode && n.Value == "" // a key with nothing after it
	case n.Kind == yaml.SequenceNode:
		return len(n.Content) < len(earlier.Content) || stopsShort(n.Content[len(n.Content)-1], earlier.Content[len(earlier.Content)-1])
	}
	own, _ := entries(n)
	theirs, _ := entries(earlier)
	if len(own) == 0 || len(theirs) == 0 {
		return false
	}
	lastKey := slices.Max(slices.Collect(maps.Keys(own)))
	return lastKey < slices.Max(slices.Collect(maps.Keys(theirs))) || stopsShort(own[lastKey], theirs[lastKey])
}
