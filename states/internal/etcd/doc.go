// Package etcd manages keys in etcd.
package etcd
