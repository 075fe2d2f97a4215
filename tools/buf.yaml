version: v2
lint:
  use: [STANDARD, COMMENTS]
  except:
    # Google's API guidelines have a standard method return the resource itself.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
  ignore: [google]
  ignore_only:
    # StreamExecution takes the request of Execute.
    RPC_REQUEST_STANDARD_NAME: [dicast/v1/execution.proto]
