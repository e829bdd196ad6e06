"""What the synthetic speakers say. Each role's lines were written to show it plainly."""

LINES = {
    "Friendly": (
        "It is so good to see you again, and I have been looking forward to this all week.",
        "Come in and sit by the fire, and let me make you a nice cup of tea.",
        "You always make me smile, and you are welcome here at any time.",
        "Thank you for coming all this way, my dear friend, it means a lot to me.",
    ),
    "Aloof": (
        "I do not see why that should be of any interest to me at all.",
        "State your business and then go, because I have other things to do.",
        "We hardly know each other, and I would prefer to keep it that way.",
        "Leave the papers on the desk and close the door when you go out.",
    ),
    "Meek": (
        "Of course, you know best, so we can do it just the way you want.",
        "I am sorry, I did not mean to get in the way, please go ahead.",
        "Whatever you decide is fine with me, and I will follow your lead.",
        "You are right as always, so I will change it if that is what you wish.",
    ),
    "Domineering": (
        "You will do exactly as I say, and you will do it right now.",
        "Stop talking and listen, because I make the decisions around here.",
        "I did not ask for your opinion, so sit down and get back to work.",
        "This is my plan and it is final, and nobody is going to change it.",
    ),
}

# The conversations take these in turn. Each pairs a speaker of S0 with one of S7.
PAIRS = (("Friendly", "Meek"), ("Domineering", "Aloof"), ("Aloof", "Meek"), ("Domineering", "Friendly"))
