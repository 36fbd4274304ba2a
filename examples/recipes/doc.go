// Package recipes holds the snippets of docs/recipes.md, and tests what the page says about each.
// Copy what you need: nothing here is exported.
package recipes
