"""REST routes and their OpenAPI document, both derived from the `google.api.http` options of the protos."""
