// Package recipes has the code of docs/recipes.md in its recipe_ files, beside the tests that run it.
package recipes
