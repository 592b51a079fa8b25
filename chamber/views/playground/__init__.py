"""A local page on which to edit a procedure and watch the animal change.

The server only guards, routes and saves. All that depends on a user's text or model is done by workers, which can be
killed. The page only draws what they send.
"""
