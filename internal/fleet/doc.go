// Package fleet is a seeded simulation of 3,449 clusters upgrading, run by its one test.
// docs/figures.md describes the model.
package fleet
