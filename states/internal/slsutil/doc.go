// Package slsutil holds helpers for SLS files.
package slsutil
