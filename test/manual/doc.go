// Package manual tests the Go code in the project's Markdown pages, from modules outside the checkout.
//
// A Go block that starts with a package clause is a whole file, and the text before it ends with its name, as "`main.go`:". A
// console block has one go command after "$ ", and then its output. A page's files are saved and its commands run in order.
//
// Any other Go block holds declarations. Those of one page must compile together, and the tests among them must pass.
package manual
