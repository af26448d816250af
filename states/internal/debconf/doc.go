// Package debconf manages debconf answers.
package debconf
