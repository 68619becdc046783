from behaviordiff.model.observations import PassingText as PassingText
