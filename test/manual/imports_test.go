package manual

// The pages and the tests in testdata import these, so go.mod must list what they need.
import (
	_ "sigs.k8s.io/controller-runtime"

	_ "github.com/steadystate/steadystate/conditions/librarygo"
)
