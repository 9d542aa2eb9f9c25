"""English word lists. They are model-labelled: a language model wrote them for this project, and nobody validated them.

A word of `LISTS` stands for its inflections too, unless it starts with `=`.
"""

MARKERS = "the and of to you that it with for this my have are".split()

FUNCTION_WORDS = """
    i me my myself mine i'm i've i'll i'd we us our you your you're he him his she her it its it's they them their
    the a an this that these those some any all no every each another other such much many more most few
    of in to for with on at by from about as into through over after before between under up out off down
    and but or so because if when while though although than then however since
    is am are was were be been being have has had do does did will would can could should may might must
    not don't didn't can't won't never very really just too also even only still actually maybe always again now here
    there
    what who which how why where something anything nothing everything someone everyone
    oh yeah yes ok well like lol haha omg wow hey please thanks u ur im dont gonna wanna
""".split()

PREFIXES = "un re pre dis".split()
SUFFIXES = "ing ed ly tion ment ness ity able ful less ous ive al ic est 's n't".split()

LISTS = {
    "emotion_angry": """
        anger angry angrier angrily annoy aggravate antagonize argue argument bastard bitch bitter bloody bullshit
        crap cranky cruel curse damn dammit damnit enrage exasperate feud fuck fuckin fume furious fury grouchy grr
        grrr grudge grumpy hate hateful hatred hostile idiot incensed indignant infuriate insult irate irk irritable
        irritate jerk livid mad madder moron offend outrage peeved piss provoke quarrel rage rant resent revenge rude
        scold scream seethe slam snarl =spiteful stfu stupid sulk tantrum temper vengeance vex wrath wtf yell
    """,
    "emotion_disappointed": """
        alas anticlimax betray bummed bummer crestfallen deflated demoralize disappoint discontent discourage
        disenchanted disgruntled dishearten disillusion dismay displease dissatisfied dissatisfaction fail failure
        fiasco flop fooled fruitless frustrate futile inadequate lacklustre lackluster lame letdown mediocre meh
        misled overrated pity pointless regret reject rejection setback shame shortcoming sigh smh subpar suck sucky
        thwart unfair unfortunate unfortunately unfulfilled unimpressed unlucky unsatisfied unsatisfactory
        unsuccessful underwhelm useless vain waste worse worst
    """,
    "emotion_disgusted": """
        abhor abominable appall atrocious barf contempt creepy crud depraved despicable despise detest dirty disdain
        disgrace disgust distaste eew ew eww ewww fetid filth filthy foul gag greasy grimy gross grotesque gruesome
        hideous icky loathe loathsome mouldy moldy nasty nausea nauseate nauseous obnoxious obscene odious puke putrid
        queasy rancid reek repel repugnant repulse =revolting revulsion rotten scum sewage sicken sleazy slime slimy
        smelly sordid squalid stench stink stinky ugh ugly vile vomit vulgar yuck yucky
    """,
    "emotion_gleeful": """
        amuse banter bubbly cackle chuckle comedy comical ecstasy ecstatic elated elation enthusiastic euphoria
        euphoric excite exhilarate exuberant exult festive frolic fun funnier funniest funny giddy giggle glee gleeful
        grin haha hahah hahaha hahahaha hehe hehehe hilarious hooray humor humour hurrah hurray hyped hyper jest joke
        jolly jovial jubilant laugh laughter lmao lmfao lol lolz merry mirth overjoyed =playful prank psyched rofl
        silly stoked tease thrill tickle wheee whoo whoop witty woo woohoo woot xd yay yayy yippee
    """,
    "emotion_happy": """
        awesome beam beautiful bless bliss blissful bright brilliant carefree celebrate cheer cheerful cheery congrats
        congratulate delight enjoy excellent fabulous fantastic fortunate fortunately glad glorious glow good goodness
        great happier happiest happily happiness happy heartwarming hopeful joy joyful joyous lighthearted lucky
        marvellous marvelous nice optimism optimistic paradise pleasant pleasure radiant rejoice smile smiley splendid
        sunny sunshine superb terrific upbeat uplift wonderful wonderfully yum yummy
    """,
    "emotion_romantic": """
        adore affection affectionate amorous anniversary babe bae beloved besotted bf boyfriend bouquet bride
        candlelight caress charm cherish courtship crush cuddle cupid cute cutie darling =dating dearest desire
        devoted devotion embrace enamored enamoured enchant fiance fiancee flirt flirty fond fondness gf girlfriend
        gorgeous handsome honey honeymoon hug hun infatuated intimacy intimate kiss love lovebird lover luv mwah
        passion passionate romance romantic seduce serenade smitten smooch snuggle soulmate suitor sweetheart sweetie
        swoon tender valentine wedding xoxo yearn
    """,
    "emotion_sad": """
        ache agony alone anguish bereaved bleak brokenhearted cry dejected depress desolate despair despondent
        devastate dismal distraught distress downcast dreary emptiness forlorn gloom gloomy glum grief grieve
        heartache heartbreak heartbroken helpless homesick hopeless hurt lament loneliness lonely lonesome melancholy
        miserable misery miss mope morose mourn pain painful remorse sad sadden sadder saddest sadly sadness sob
        somber sombre sorrow sorry suffer tearful =tears torment tragedy tragic unhappiness unhappy unloved upset wail
        weep wept woe woeful wretched
    """,
    "emotion_satisfied": """
        accomplish achieve alright appreciate approve assured calm comfort comfortable comfy =confident =contented
        contentment cosy cozy decent ease =finally fine fulfil fulfill grateful gratify gratitude ideal peace peaceful
        perfect phew placid =pleased =pleasing pride proud reassure refresh relax relief relieve rested restful reward
        satisfaction satisfactory satisfy savor savour serene serenity settled soothe succeed success successful thank
        thankful thankfully thx tranquil triumph unwind whew worthwhile
    """,
    "emotion_surprised": """
        abrupt agape aghast amaze astonish astound awe awestruck baffle bewilder bizarre blimey bombshell confound
        dazzle disbelief dumbfounded dumbstruck extraordinary flabbergasted gasp gobsmacked golly gosh huh incredible
        incredulous jeez marvel mindblowing miracle miraculous mystify omfg omg perplex remarkable revelation shock
        speechless staggering startle strange stun stupefied sudden suddenly surprise unbelievable uncanny unexpected
        unforeseen unimaginable unprecedented unreal weird whoa woah wow wowza yikes
    """,
    "topic_sport": """
        archery arena athlete athletic badminton ball baseball basketball =bat batsman =bowling boxer =boxing
        bundesliga champion championship cheerleading coach cricket =cycling cyclist defender derby dribble dunk espn
        fifa =finals =fitness football footballer goal goalie goalkeeper golf golfer gym gymnast gymnastics halftime
        hockey homerun innings jersey jog judo karate kickoff lacrosse league marathon =match =matches medal
        midfielder mlb nascar nba nfl nhl offside olympic olympics penalty pitcher player playoff quarterback racing
        racket referee rookie rugby runner score semifinal skate skateboard ski snowboard soccer softball sport sprint
        squad stadium striker superbowl surfer swim swimmer tackle team teammate tennis touchdown tournament triathlon
        trophy uefa umpire volleyball wicket wimbledon workout wrestle wrestler yoga
    """,
    "topic_politics": """
        activism activist administration ambassador amendment ballot bipartisan brexit bureaucracy cabinet campaign
        candidate caucus chancellor citizen citizenship coalition communism communist congress congressional
        congressman =conservative =conservatives =constitution constitutional corruption council coup debate democracy
        democrat democratic dictator dictatorship diplomacy diplomat elect election electoral electorate embassy
        =federal gop govern government governor ideology immigration impeach incumbent legislation legislator
        legislature liberal libertarian lobbyist mandate mayor minister ministry monarchy =mp =mps nation nationalism
        nominee opposition parliament parliamentary partisan patriot petition policy =political =politically =politics
        politician poll president presidential propaganda protest reform referendum regime republic republican
        revolution sanction senate senator =socialism =socialist sovereignty tory treaty veto vote voter
    """,
    "topic_military": """
        airstrike ambush ammo ammunition armament =armed armor armour army artillery assault barracks battalion battle
        battlefield bayonet blockade bomb bombard bomber brigade bullet cadet cannon casualty cavalry ceasefire
        colonel combat commander commando conscript convoy dagger deploy drone enemy enlist explosive firearm
        frontline garrison grenade guerrilla gun gunfire gunpowder gunshot handgun helicopter infantry insurgent
        invade invasion landmine lieutenant =marines militant military militia missile mortar munition nato naval navy
        nuclear nuke pentagon pistol platoon regiment revolver rifle rocket sergeant shotgun shrapnel siege sniper
        soldier squadron submarine surrender sword tank torpedo trench troop truce veteran war warfare warhead
        warplane warrior warship weapon
    """,
    "topic_family": """
        acquaintance ancestor aunt auntie baby babysit bestfriend bestie bff boyfriend bro brother brotherhood buddy
        child childhood children chum classmate companion cousin dad daddy daughter descendant divorce family father
        fiance fiancee folks friend friendship girlfriend godfather godmother godparent grandad grandchild
        grandchildren granddaughter grandfather grandkid grandma grandmother grandpa grandparent grandson granny
        household housemate hubby husband infant =kid =kids kiddo kin mama marriage marry mate mom momma mommy mother
        motherhood mum mummy nana neighbor neighbour nephew newborn niece offspring orphan pal papa parent playmate
        =relatives reunion roomie roommate sibling sis sister son spouse stepdad stepfather stepmom stepmother toddler
        twin uncle widow wife wives
    """,
    "topic_economy": """
        accountant afford asset auction bank banker bankrupt bankruptcy bargain bonus boss budget =business
        =businesses businessman buy =capitalism career cash cheap client colleague commerce company consumer contract
        corporate corporation cost coworker credit currency =customer =customers deadline debt deficit discount
        dividend dollar earn economic economist economy employ employee employer entrepreneur euro expense expensive
        export factory fee finance financial fund gdp hire income industry inflation insurance interview invest
        investor invoice job layoff loan manager market merger money mortgage =office =offices overtime paid pay
        paycheck payment payroll pension poverty price profession professional profit purchase recession rent retail
        retire revenue salary sale =savings sell shareholder sold startup stock tariff tax trade unemployed
        unemployment wage wealth work worker workplace
    """,
    "topic_religion": """
        afterlife allah almighty altar amen =angel =angels apostle atheism atheist baptism baptist baptize bible
        biblical bishop buddha buddhism buddhist burial bury casket cathedral catholic cemetery chapel christ
        christian christianity church clergy coffin condolence corpse cremate dead death deceased deity demon devil
        =die =died =dies disciple divine =dying easter eternal eulogy faith fatal funeral god goddess gospel grave
        graveyard heaven hell hindu holy hymn imam immortal islam jesus jewish judaism kill lord martyr messiah monk
        mortal mosque murder muslim nun obituary pastor perish pilgrim pope pray prayer preach priest prophet psalm
        quran rabbi ramadan religion religious repent resurrection sacred saint salvation satan savior saviour
        scripture sermon sin sinner soul spiritual suicide synagogue temple theology tomb torah worship
    """,
    "topic_body": """
        abdomen ankle =arm =arms armpit arouse beard belly bicep bisexual bladder blood body bone boob bra brain
        breast breath butt cheek chest chin condom contraception ear elbow erotic eye eyebrow eyelash =face =faces
        feet finger fingernail flesh foot forehead gay genital gut hair =hand =hands =head headache heart heel
        heterosexual hip homosexual horny hormone jaw kidney knee leg lesbian libido limb lingerie lip liver lung lust
        menstrual mouth muscle naked navel neck nerve nipple nose nude orgasm palm penis porn pregnancy pregnant rib
        scalp sex sexual sexy shoulder skin skull sperm spine stomach sweat teeth thigh throat thumb toe tongue tooth
        torso tummy underwear uterus vagina vein virgin waist womb wrist
    """,
    "gendered_feminine": """
        =she =her =hers =herself =she's =she'd =she'll woman women girl lady female gal mother mom mum mommy daughter
        sister wife wives aunt niece grandmother grandma girlfriend bride =queen =princess =actress =waitress =mrs
        =madam
    """,
    "gendered_masculine": """
        =he =him =his =himself =he's =he'd =he'll =man =men boy guy male dude gentleman gentlemen lad father dad daddy
        son brother husband uncle nephew grandfather grandpa boyfriend =king =prince =actor =waiter =mr =sir
    """,
}

# Tags that Brill's lexicon, which is from newspapers, lacks or has otherwise than informal text does.
TAGS = {
    "PRP": "i u ya me",
    "PRP$": "ur",
    "UH": """
        oh ohh ah ahh aw aww yeah yea yep yup yes nope ok okay hey hi hello bye wow whoa yay ugh oops hmm hmmm um uh
        huh eh meh please pls plz lol lmao rofl haha hahaha hehe heh omg wtf Oh Yeah Yes OK Ok Hey Hi Hello Wow Please
        LOL
    """,
    "VBP": "love hate think know want hope guess feel need Thank thank",
    "CD": "2 4",
    "JJ": "Great Good Nice Happy",
    "VBG": "going getting doing",
    "RB": "btw kinda sorta tho n't nt",
    "IN": "cuz coz w",
    "NN": "today tomorrow yesterday tonight email blog internet website",
    "NNS": "thanks Thanks ppl",
    "PRP+VBP": "im ive",
    "VBP+RB": "dont",
    "VBD+RB": "didnt",
    "VBZ+RB": "doesnt isnt",
    "MD+RB": "can't won't cannot cant shan't",
    "VBG+TO": "gonna",
    "VBP+TO": "wanna gotta",
    "VB+PRP": "let's",
}
CLITICS = {"n't": "RB", "'m": "VBP", "'re": "VBP", "'ve": "VBP", "'ll": "MD", "'d": "MD", "'s": "POS"}
ABBREVIATIONS = """
    mr mrs ms dr prof st jr sr vs etc eg ie inc ltd co dept govt approx lol lmao rofl omg wtf btw fyi imo imho tbh idk
    brb ttyl asap aka smh rt dm ppl pls plz thx
""".split()
