DATETIME_FORMAT = "Y年n月j日 H:i T"
THOUSAND_SEPARATOR, NUMBER_GROUPING = ",", 3  # as in findings and in papers
