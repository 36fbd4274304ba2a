// Package recipes holds the code of docs/recipes.md, and tests what the page says about each recipe.
// Copy what you need: nothing here is exported.
package recipes
