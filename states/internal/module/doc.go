// Package module runs execution functions as states.
package module
