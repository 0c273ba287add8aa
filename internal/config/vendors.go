package config

import (
	"net/url"
	"strings"
)

// Vendor is a preset whose SDKs read their base URL from a variable.
type Vendor struct {
	Name, Variable string
	BaseURL        string // the variable's value, which takes the place of the provider's address; or ""
}

// readVendorURL returns the address that an override gives to the provider of this name, or nil.
func (r *providerReader) readVendorURL(name string) *url.URL {
	for _, v := range r.vendors {
		if v.Name != name || v.BaseURL == "" {
			continue
		}
		base, err := parseBaseURL(v.BaseURL)
		if err != nil {
			r.fail(field{path: v.Variable}, "%v", err)
			return nil
		}
		// Only OpenAI's SDKs have the API's version in their base URL.
		if path := findPreset(name).layout.path; name != "openai" && !strings.HasSuffix(strings.TrimRight(base.Path, "/"), path) {
			base, _ = url.Parse(base.JoinPath(path).String()) // it has parsed before
		}
		return base
	}
	return nil
}

// addVendors serves the vendors that are not yet providers.
func (r *providerReader) addVendors() {
	for _, v := range r.vendors {
		if r.provider(v.Name) == nil {
			r.addPreset(v.Name)
		}
	}
}

// Check says why the variable's value is no provider's address, if it is none.
func (v Vendor) Check() (err error) {
	if v.BaseURL != "" {
		_, err = parseBaseURL(v.BaseURL)
	}
	return err
}

// isOwnServer reports whether an address is at the server that the file, or else the preset, gives a provider.
func (r *providerReader) isOwnServer(address *url.URL, s *providerSpec, from preset) bool {
	own, err := parseBaseURL(s.baseURL.text)
	if s.baseURL.text == "" && from.name != "" {
		own, err = from.baseURL(r.getenv)
	}
	return err == nil && origin(own) == origin(address)
}
