version: v2
lint:
  use: [STANDARD, COMMENTS]
  except:
    # Google's API guidelines have a standard method return the resource itself.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
  ignore: [google]
