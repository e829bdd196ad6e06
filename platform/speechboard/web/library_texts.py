"""Texts of Django and allauth whose Chinese has other words than the site's, such as 您 for 你.

Naming them here puts them in our catalogue, which is read before theirs. Nothing imports this file.
"""

from django.utils.translation import gettext_noop

# These are Django's.
gettext_noop("Enter a valid email address.")
gettext_noop("You may edit it again below.")
gettext_noop(
    "Deleting the %(object_name)s '%(escaped_object)s' would result in deleting related objects, but your account "
    "doesn't have permission to delete the following types of objects:"
)
gettext_noop(
    "Deleting the selected %(objects_name)s would result in deleting related objects, but your account doesn't have "
    "permission to delete the following types of objects:"
)

# These are of allauth's forms.
gettext_noop("Email")
gettext_noop("Email address")
gettext_noop("email address")
gettext_noop("A user is already registered with this email address.")
gettext_noop("Be patient, you are sending too many requests.")
gettext_noop("Please type your current password.")
gettext_noop("The email address and/or password you specified are not correct.")
gettext_noop("The email address is not assigned to any user account.")
gettext_noop("The password reset token was invalid.")
gettext_noop("This email address is already associated with this account.")
gettext_noop("Use your password")
gettext_noop("You cannot remove your primary email address.")
gettext_noop("Your primary email address must be verified.")

# These are of its messages.
gettext_noop("Primary email address set.")
gettext_noop("Removed email address %(email)s.")
gettext_noop("Unable to confirm %(email)s because it is already confirmed by a different account.")
gettext_noop("You cannot remove your primary email address (%(email)s).")
gettext_noop("You have confirmed %(email)s.")
gettext_noop("You have signed out.")

# These are of its pages.
gettext_noop("Are you sure you want to sign out?")
gettext_noop("Enter your password:")
gettext_noop("Please reauthenticate to safeguard your account.")
gettext_noop("Sign Out")
gettext_noop("This account is inactive.")
gettext_noop("Verify Your Email Address")
gettext_noop(
    "We have sent an email to you for verification. Follow the link provided to finalize the signup process. If you "
    "do not see the verification email in your main inbox, check your spam folder. Please contact us if you do not "
    "receive the verification email within a few minutes."
)
gettext_noop("Your password is now changed.")
