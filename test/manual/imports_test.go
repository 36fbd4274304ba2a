package manual

// The pages may import this, so go.mod must list what it needs.
import _ "github.com/steadystate/steadystate/conditions/librarygo"
